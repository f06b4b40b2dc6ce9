//! The resources that a host can read.

use rmcp::model::*;
use serde_json::json;

use crate::products::Products;

const SUMMARY: &str = "catalog://summary";
const PRODUCT: &str = "catalog://products/{id}";
const JSON: &str = "application/json";

pub fn list() -> Vec<Resource> {
    let summary = Resource::new(SUMMARY, "summary")
        .with_title("Catalog summary")
        .with_description("How many products the catalog has, and how many of them are in stock.");
    vec![summary.with_mime_type(JSON)]
}

pub fn templates() -> Vec<ResourceTemplate> {
    let product = ResourceTemplate::new(PRODUCT, "product")
        .with_title("Product")
        .with_description("The title, price and stock status of the product with this id.");
    vec![product.with_mime_type(JSON)]
}

pub fn read(products: &Products, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let which = || Some(json!({ "uri": uri }));
    url::Url::parse(uri).map_err(|error| ErrorData::invalid_params(format!("Invalid URI: {error}"), which()))?;
    let content = if uri == SUMMARY {
        json!({ "products": products.iter().len(), "in_stock": products.in_stock() })
    } else {
        let id = uri.strip_prefix(PRODUCT.trim_end_matches("{id}")).and_then(|id| id.parse().ok());
        // rmcp changes this code to the one that 2026-07-28 wants.
        let not_found = || ErrorData::resource_not_found("Resource not found", which());
        json!(id.and_then(|id| products.get(id)).ok_or_else(not_found)?)
    };
    Ok(ReadResourceResult::new(vec![ResourceContents::text(content.to_string(), uri).with_mime_type(JSON)]))
}

/// The ids that start with what the user has typed.
pub fn complete(products: &Products, template: &str, argument: &ArgumentInfo) -> Result<Vec<String>, ErrorData> {
    if (template, argument.name.as_str()) != (PRODUCT, "id") {
        return Err(ErrorData::invalid_params(format!("Only the id of {PRODUCT} can be completed"), None));
    }
    Ok(products.iter().map(|product| product.id.to_string()).filter(|id| id.starts_with(&argument.value)).collect())
}
