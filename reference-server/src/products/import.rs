//! Reads products from CSV as people and spreadsheets save it, and never guesses at a value.

use std::collections::{BTreeMap, HashMap};

use csv::{ReaderBuilder, StringRecord, Trim};

use super::Product;

const COLUMNS: [&str; 4] = ["id", "title", "price", "available"];
const MAX_MIB: usize = 16;
const MAX_TITLE_CHARS: usize = 500;
const MAX_ROWS_ABOVE_HEADER: usize = 20;
/// Larger integers lose digits in many JSON parsers.
const MAX_ID: u64 = (1 << 53) - 1;

/// Why a catalog file was refused.
#[derive(Debug, thiserror::Error)]
pub enum CsvError {
    #[error("the catalog is larger than the limit of {MAX_MIB} MiB")]
    TooLarge,
    #[error("no header found: start the file with a row that names the columns id, title, price and available")]
    NoHeader,
    #[error("there are no products under the header")]
    Empty,
    #[error("line {line}: {problem}")]
    Row { line: u64, problem: String },
}

pub fn read(bytes: &[u8]) -> Result<BTreeMap<u64, Product>, CsvError> {
    if bytes.len() > MAX_MIB << 20 {
        return Err(CsvError::TooLarge);
    }
    // The csv crate counts lines by LF alone.
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n");
    let (header_line, header, body) = find_header(&text)?;
    let mut columns = [0; COLUMNS.len()];
    for (column, name) in columns.iter_mut().zip(COLUMNS) {
        *column = find_column(&header, name).map_err(|problem| CsvError::Row { line: header_line, problem })?;
    }

    let (mut products, mut lines) = (BTreeMap::new(), HashMap::new());
    for (line, row) in body {
        let at_line = |problem| CsvError::Row { line, problem };
        if let Some(extra) = row.iter().skip(header.len()).find(|cell| !cell.is_empty()) {
            return Err(at_line(bad(
                "cell",
                extra,
                "has no column; put quotes around a value that holds the separator",
            )));
        }
        let product = product(columns.map(|column| row.get(column).unwrap_or_default())).map_err(at_line)?;
        if let Some(first) = lines.insert(product.id, line) {
            return Err(at_line(format!(
                "id {} is already used on line {first}; give each product its own",
                product.id
            )));
        }
        products.insert(product.id, product);
    }
    if products.is_empty() { Err(CsvError::Empty) } else { Ok(products) }
}

/// The rows that are not blank, each with its line.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    // Reading cannot fail: the text is valid, is in memory, and may have rows of any length.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten();
    records.filter(|row| row.iter().any(|cell| !cell.is_empty())).filter_map(|row| {
        // A row's position is that of the empty lines before it.
        let start = row.position()?;
        let empty_lines = text.as_bytes()[start.byte() as usize..].iter().take_while(|&&byte| byte == b'\n').count();
        Some((start.line() + empty_lines as u64, row))
    })
}

/// The header is the first row that, under some separator, names most of the columns. Returns the rows after it too.
fn find_header(text: &str) -> Result<(u64, StringRecord, impl Iterator<Item = (u64, StringRecord)>), CsvError> {
    let is_header = |row: &StringRecord| COLUMNS.iter().filter(|name| find_column(row, name).is_ok()).count() >= 3;
    let found = b",;\t|".iter().find_map(|&separator| {
        let mut rows = rows(text, separator);
        let (line, header) = rows.by_ref().take(MAX_ROWS_ABOVE_HEADER + 1).find(|(_, row)| is_header(row))?;
        Some((line, header, rows))
    });
    found.ok_or(CsvError::NoHeader)
}

fn find_column(header: &StringRecord, name: &str) -> Result<usize, String> {
    let mut found = header.iter().enumerate().filter(|(_, cell)| cell.eq_ignore_ascii_case(name));
    match (found.next(), found.next()) {
        (Some((column, _)), None) => Ok(column),
        (Some(_), Some(_)) => Err(format!("two columns are named {name}; remove or rename one")),
        (None, _) => Err(format!("no column is named {name}; the header needs id, title, price and available")),
    }
}

fn product([id, title, price, available]: [&str; 4]) -> Result<Product, String> {
    let id = (id.strip_suffix(".0").unwrap_or(id).parse().ok().filter(|id| (1..=MAX_ID).contains(id)))
        .ok_or_else(|| bad("id", id, &format!("is not valid; write a whole number from 1 to {MAX_ID}")))?;
    if title.contains(char::REPLACEMENT_CHARACTER) {
        return Err(bad("title", title, "is not UTF-8; save the file as CSV UTF-8"));
    }
    // A line break is most often a quote left open, which would swallow the rows below.
    if title.is_empty() || title.contains(char::is_control) || title.chars().count() > MAX_TITLE_CHARS {
        let fix = format!("must be one line of 1 to {MAX_TITLE_CHARS} printable characters, with its quotes closed");
        return Err(bad("title", title, &fix));
    }
    let price = parse_price(price)
        .ok_or_else(|| bad("price", price, "is not clear as an amount; write it with two decimals, like 1299.00"))?;
    let available = match available.to_ascii_lowercase().as_str() {
        "true" | "yes" | "y" | "1" => true,
        "false" | "no" | "n" | "0" => false,
        _ => return Err(bad("available", available, "is not understood; write true or false")),
    };
    Ok(Product::new(id, title.into(), price, available))
}

/// Reads `89,99`, `8.999E+01`, `$1,299.00` or `1.299,00 €`. Refuses `1,299` and `1.299`, as unclear.
fn parse_price(cell: &str) -> Option<f64> {
    let amount = cell.trim_matches(['$', '€', '£']).trim();
    if amount.contains(['e', 'E']) {
        return amount.parse().ok().filter(|price| (0.0..f64::INFINITY).contains(price));
    }
    let mark = amount.rfind(['.', ',']).map_or(".", |at| &amount[at..=at]);
    let (whole, fraction) = amount.split_once(mark).unwrap_or((amount, "0"));
    let groups: Vec<_> = whole.split(['.', ',', '\'', ' ', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = groups[1..].iter().all(|group| group.len() == 3);
    let is_ambiguous = fraction.len() == 3 && whole.len() <= 3;
    let is_digits = groups.iter().chain([&fraction]).all(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
    let price: f64 = format!("{}.{fraction}", groups.concat()).parse().ok()?;
    (!amount.is_empty() && is_digits && is_grouped && !is_ambiguous && price.is_finite()).then_some(price)
}

/// Quotes the start of a value, with control characters escaped.
fn bad(column: &str, value: &str, advice: &str) -> String {
    format!("{column} {:?} {advice}", value.chars().take(60).collect::<String>())
}
