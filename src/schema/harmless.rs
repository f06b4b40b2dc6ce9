//! Keeps generated calls away from real files and hosts.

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
        "directorie" | "cwd" | "pathname" | "dirname" | "filesystem" | "disk" => Some(Place::File),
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
    const DESTINATIONS: [&str; 9] =
        ["save", "dest", "destination", "out", "output", "src", "dst", "callback", "export"];
    let named = place_in(name).or((name == "source").then_some(Place::File));
    let types = shape.types();
    let holds_text = [JsonType::String, JsonType::Array, JsonType::Object].into_iter().any(|kind| types.contains(kind));
    if !holds_text || shape.listed().is_some() {
        return named;
    }
    let suggested = shape.suggested().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), |a| a));
    let suggested = suggested.filter_map(Value::as_str).filter(|text| !text.contains('@') && may_be_real(text));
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
        .or_else(|| words(name).iter().any(|word| DESTINATIONS.contains(&word.as_str())).then_some(Place::File))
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

/// Whether `text` is a path or URL other than the made-up ones of this module.
pub fn is_real_address(text: &str) -> bool {
    match url::Url::parse(text).ok().as_ref().and_then(url::Url::host_str) {
        Some(host) => !["example.com", "example.org", "example.net"].contains(&host) && !host.ends_with(".invalid"),
        None => is_address(text) && !text.starts_with(&format!("/{NO_SUCH_FILE}")),
    }
}

/// Whether `text` holds anything that could name a file, host or mailbox.
pub fn may_be_real(text: &str) -> bool {
    text.split([' ', '\n', '\t', '"', '\'', '=', ',']).any(|word| {
        let has_suffix = word.split('.').skip(1).any(|suffix| suffix.starts_with(char::is_alphabetic));
        let is_ip = word.parse::<std::net::IpAddr>().is_ok() || word.parse::<std::net::SocketAddr>().is_ok();
        is_address(word) || has_suffix || is_ip
    })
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
