//! The shop's data, which knows nothing of MCP.

mod import;

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

pub use import::CsvError;
use serde::Serialize;

/// The beauty counter's figures, as (product, units in stock, units sold last week).
pub const COUNTER: [(&str, u32, u32); 5] =
    [("Moisturizer", 6, 18), ("Shampoo", 8, 21), ("Skin Serum", 9, 17), ("Body Spray", 28, 3), ("Cleanser", 31, 4)];

#[derive(Debug, Serialize)]
pub struct Product {
    pub id: u64,
    pub title: String,
    price: f64,
    available: AtomicBool,
    #[serde(skip)]
    words: Vec<String>,
}

impl Product {
    fn new(id: u64, title: String, price: f64, available: bool) -> Self {
        Self { id, words: words(&title), title, price, available: available.into() }
    }

    pub fn is_available(&self) -> bool {
        self.available.load(Relaxed)
    }

    /// Takes the product out of stock. Of several callers, only the first gets `true`.
    pub fn reserve(&self) -> bool {
        self.available.swap(false, Relaxed)
    }
}

/// The products on sale, in order of id.
#[derive(Debug)]
pub struct Products(BTreeMap<u64, Product>);

impl Products {
    /// The seven products that are built in.
    pub fn embedded() -> Self {
        Self::from_csv(include_bytes!("../../products.csv")).expect("the embedded catalog is valid")
    }

    /// Reads a table with the columns `id`, `title`, `price` and `available`, as a spreadsheet saves it.
    pub fn from_csv(bytes: &[u8]) -> Result<Self, CsvError> {
        import::read(bytes).map(Self)
    }

    pub(crate) fn get(&self, id: u64) -> Option<&Product> {
        self.0.get(&id)
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &Product> {
        self.0.values()
    }

    pub(crate) fn in_stock(&self) -> usize {
        self.iter().filter(|product| product.is_available()).count()
    }

    /// The products in stock whose title has every word of `query`.
    pub(crate) fn search(&self, query: &str, max_price: f64) -> impl Iterator<Item = &Product> {
        let wanted = words(query);
        self.iter()
            .filter(move |product| product.is_available() && product.price <= max_price)
            .filter(move |product| !wanted.is_empty() && wanted.iter().all(|word| product.words.contains(word)))
    }
}

/// Words as they are compared: lower case, with no apostrophe and no plural s, so "Men's" is "men".
fn words(text: &str) -> Vec<String> {
    let singular = |word: &str| word.strip_suffix('s').filter(|stem| stem.chars().count() >= 3).unwrap_or(word).into();
    let text = text.to_lowercase().replace(['\'', '’'], "");
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(singular).collect()
}
