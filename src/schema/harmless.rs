//! Keeps generated calls away from real files and hosts.

use std::net::{IpAddr, SocketAddr};

use jsonschema::JsonType;
use serde_json::Value;

use super::Shape;

/// What a parameter may point at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    File,
    Url,
    Host,
}

/// The lowercase words of an identifier or a sentence: `getHTTPStatus_2` gives get, http, status, 2.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()) {
        let letters: Vec<char> = run.chars().collect();
        let mut start = 0;
        for end in 1..=letters.len() {
            let ends_acronym = || letters.get(end + 1).is_some_and(|c| c.is_lowercase()) && letters[end + 1..] != ['s'];
            let is_last = end == letters.len();
            if is_last
                || letters[end].is_numeric() != letters[end - 1].is_numeric()
                || letters[end].is_uppercase() && (letters[end - 1].is_lowercase() || ends_acronym())
            {
                words.push(letters[start..end].iter().flat_map(|c| c.to_lowercase()).collect());
                start = end;
            }
        }
    }
    words
}

fn place_of_word(word: &str) -> Option<Place> {
    let word = word.strip_suffix('s').unwrap_or(word);
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    match word {
        "uri" | "iri" | "href" | "link" | "endpoint" | "webhook" | "website" | "http" => Some(Place::Url),
        "host" | "hostname" | "domain" | "ip" | "ipv" | "proxy" => Some(Place::Host),
        "directorie" | "fname" | "cwd" | "pathname" | "dirname" | "filesystem" | "disk" => Some(Place::File),
        "profile" => None,
        _ if ends(&["url", "uri"]) => Some(Place::Url),
        _ if ends(&["path", "file", "filename", "dir", "directory", "folder"]) => Some(Place::File),
        _ => None,
    }
}

fn place_in(text: &str) -> Option<Place> {
    words(text).iter().rev().find_map(|word| place_of_word(word))
}

/// Where the parameter called `name` seems to point, by its name, format, description or examples.
pub fn place(name: &str, shape: &Shape) -> Option<Place> {
    const DESTINATIONS: &str =
        "save dest destination out output src dst callback export write dump download upload attachment workspace";
    const STORES: &str = "root vault repo repository database db storage";
    let named = place_in(name).or((name == "source").then_some(Place::File));
    let types = shape.types();
    let holds_text = [JsonType::String, JsonType::Array, JsonType::Object].into_iter().any(|kind| types.contains(kind));
    if !holds_text || shape.listed().is_some() {
        return named;
    }
    let suggested = shape.suggested().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), |a| a));
    let suggested = suggested.filter_map(Value::as_str).filter(|text| !text.contains('@') && may_be_real(name, text));
    let prose =
        || shape.texts("description").chain(shape.texts("title")).map(|text| &text[..text.floor_char_boundary(2000)]);
    let mut quoted = suggested.chain(
        prose()
            .flat_map(|text| text.split([' ', '"', '\'', '`', '(']))
            .filter(|word| word.len() > 3 && is_address(word)),
    );
    (shape.texts("format").find_map(place_in).or(named))
        .or_else(|| quoted.next().map(|text| if text.contains("://") { Place::Url } else { Place::File }))
        .or_else(|| prose().find_map(place_in))
        .or_else(|| words(name).iter().any(|word| is_among(word, DESTINATIONS)).then_some(Place::File))
        .or_else(|| (ends_in(name, STORES) || prose().any(tells_where_to_keep)).then_some(Place::File))
        .or_else(|| ends_in(name, "server servers addr").then_some(Place::Host))
}

/// As in "Where the pages are saved".
fn tells_where_to_keep(prose: &str) -> bool {
    let mut from_where = words(prose).into_iter().skip_while(|word| word != "where" && word != "location");
    from_where.any(|word| is_among(&word, "save saved store stored write written keep kept"))
}

/// Whether `word`, in lowercase, is one of the words in `list`.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

fn ends_in(name: &str, list: &str) -> bool {
    words(name).last().is_some_and(|word| is_among(word, list))
}

/// Whether `text` is surely a path or URL.
fn is_address(text: &str) -> bool {
    let has_drive = matches!(text.as_bytes(), [letter, b':', b'\\' | b'/', ..] if letter.is_ascii_alphabetic());
    let starts = ["/", "\\", "~", "./", "../", ".\\", "..\\", "file:", "mailto:", "www.", "localhost", "$HOME"];
    has_drive
        || text.contains("://")
        || matches!(text, "." | "..")
        || starts.iter().any(|start| text.starts_with(start))
}

/// Whether `word` is an address, or ends as a well-known kind of domain or file does.
fn is_surely_place(word: &str) -> bool {
    const ENDINGS: &str = "com org net edu gov io ai co dev app cloud us uk de fr cn jp ru eu ca au local internal lan \
        corp txt md json yaml yml toml ini conf cfg env db sqlite csv xml html pdf png jpg pem sh py zip";
    let has_ending = |name: &str| {
        name.rsplit_once('.').is_some_and(|(stem, end)| !stem.is_empty() && is_among(&end.to_lowercase(), ENDINGS))
    };
    let is_ip = |part: &str| part.parse::<IpAddr>().is_ok() || part.parse::<SocketAddr>().is_ok();
    is_address(word) || word.split(['/', '\\']).any(is_ip) || word.split(['/', '\\', ':', '?']).any(has_ending)
}

/// Whether `word` is a time zone, a media type, a date or a unit, whose slash makes no path.
fn is_ordinary(word: &str) -> bool {
    const ZONES: &str = "Africa America Antarctica Arctic Asia Atlantic Australia Europe Indian Pacific Etc US";
    let Some((first, rest)) = word.split_once('/') else { return false };
    let is_media = is_among(first, "text image audio video application font multipart") && !rest.contains('/');
    is_media && rest.starts_with("vnd.")
        || !word.contains('.') && (is_media || is_among(first, ZONES) || rest.len() == 1 && first.len() < 3)
        || !word.contains(char::is_alphabetic)
}

/// Whether `word` reads as a relative path, or as a host and port.
fn is_likely_place(word: &str) -> bool {
    let has_port = word.rsplit_once(':').is_some_and(|(host, port)| {
        host.starts_with(char::is_alphabetic) && port.len() > 1 && port.parse::<u16>().is_ok()
    });
    has_port || word.contains(['/', '\\']) && !is_ordinary(word)
}

fn has_suffix(word: &str) -> bool {
    word.split('.').skip(1).any(|suffix| suffix.starts_with(char::is_alphabetic)) && !is_ordinary(word)
}

/// Whether `word` names the file that does not exist, or a host that is reserved for examples.
fn is_made_up(word: &str) -> bool {
    let address = if word.contains("://") { word.to_owned() } else { format!("x://{word}") };
    let is_reserved = |host: &str| {
        is_among(host, "example.com example.org example.net")
            || host.ends_with(".invalid")
            || host.strip_prefix("192.0.2.").is_some_and(|last| last.parse::<u8>().is_ok())
    };
    word.trim_start_matches('/').starts_with(NO_SUCH_FILE)
        || word.starts_with("2001:db8:")
        || url::Url::parse(&address).is_ok_and(|url| url.host_str().is_some_and(is_reserved))
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\n', '\t', '"', '\'', '=', ','])
}

/// Whether the values of a parameter of this name hold slashes and dots for other reasons, as `maker/model` does.
fn is_no_place(name: &str) -> bool {
    const KINDS: &str = "model models type types format unit units method event events scope scopes field fields \
        category sort locale language timezone tz version pair symbol";
    ends_in(name, KINDS) && place_in(name).is_none()
}

/// Whether `text`, as a value of the parameter `name`, holds anything that could name a file, host or mailbox.
pub fn may_be_real(name: &str, text: &str) -> bool {
    pieces(text).any(|word| is_surely_place(word) || (is_likely_place(word) || has_suffix(word)) && !is_no_place(name))
}

/// Whether `text`, which was generated for `name`, could by chance name something that exists.
pub fn is_risky(name: &str, text: &str) -> bool {
    pieces(text).any(|word| may_be_real(name, word) && !is_made_up(word))
}

/// Like `is_risky`, for a value that a schema lists. There a dot alone, as in `order.created`, tells nothing.
pub fn is_risky_choice(name: &str, text: &str) -> bool {
    let is_telling = |word| is_surely_place(word) || is_likely_place(word) || place_in(name).is_some();
    // A `folder` is one whatever its choices are called, unlike a `file_format`.
    let names_file = words(name).last().and_then(|word| place_of_word(word)) == Some(Place::File);
    pieces(text).any(|word| is_telling(word) && is_risky(name, word) || names_file && !is_made_up(word))
}

pub const NO_SUCH_FILE: &str = "mcproof-no-such-file";

impl Place {
    /// Values that lead nowhere. `tag` tells several apart.
    pub fn stand_ins(self, tag: &str) -> Vec<String> {
        match self {
            Self::File => vec![format!("{NO_SUCH_FILE}{tag}"), format!("/{NO_SUCH_FILE}{tag}")],
            Self::Url => vec![format!("https://example{tag}.invalid/"), format!("http://example{tag}.invalid/")],
            Self::Host => vec![format!("example{tag}.invalid")],
        }
    }
}
