//! The prompts that a user can pick.

use rmcp::model::*;

use crate::products::{COUNTER, Products};

const ADVICE: &str = "inventory_advice";
const RECOMMEND: &str = "recommend_products";
const NEED: &str = "need";

pub fn list() -> Vec<Prompt> {
    let need = PromptArgument::new(NEED).with_description("What the shopper is looking for.").with_required(true);
    vec![
        Prompt::new(ADVICE, Some("Ask which products to restock and which to clear, from stock and sales."), None)
            .with_title("Restock and clearance advice"),
        Prompt::new(RECOMMEND, Some("Ask for products in stock that suit a shopper's need."), Some(vec![need]))
            .with_title("Recommend products"),
    ]
}

pub fn get(name: &str, arguments: &JsonObject) -> Result<GetPromptResult, ErrorData> {
    let text = match name {
        ADVICE => format!(
            "Recommend a restock of each product with stock under 10 and weekly sales over 15, and a clearance of \
             each with stock over 20 and weekly sales under 5. Give your reasons.\n\n{}",
            COUNTER.map(|(product, stock, sold)| format!("- {product}: stock {stock}, weekly sales {sold}")).join("\n"),
        ),
        RECOMMEND => {
            let need = arguments.get(NEED).and_then(|need| need.as_str());
            let need = need.ok_or_else(|| ErrorData::invalid_params("The argument need is required", None))?;
            format!("Use search_products to recommend up to three products to a shopper who needs: {need}")
        }
        _ => return Err(unknown(name)),
    };
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}

/// The titles that contain what the user has typed.
pub fn complete(products: &Products, name: &str, argument: &ArgumentInfo) -> Result<Vec<String>, ErrorData> {
    match (name, argument.name.as_str()) {
        (RECOMMEND, NEED) => {
            let typed = argument.value.to_lowercase();
            let titles = products.iter().map(|product| &product.title);
            Ok(titles.filter(|title| title.to_lowercase().contains(&typed)).cloned().collect())
        }
        (ADVICE | RECOMMEND, other) => Err(ErrorData::invalid_params(format!("Unknown argument: {other}"), None)),
        _ => Err(unknown(name)),
    }
}

fn unknown(name: &str) -> ErrorData {
    ErrorData::invalid_params(format!("Unknown prompt: {name}"), None)
}
