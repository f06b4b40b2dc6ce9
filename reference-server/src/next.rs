//! One careless release later: edits of each severity, for `mcproof diff reference reference-next` to find.

use serde_json::json;

use crate::{catalog::ToolSpec, tools::Action};

pub fn edit(tool: &mut ToolSpec) {
    match tool.action {
        Action::Search => {
            // Breaking: a parameter became required.
            tool.input["required"] = json!(["query", "max_price"]);
            // Compatible: longer queries are accepted.
            tool.input["properties"]["query"]["maxLength"] = json!(500);
        }
        // Breaking: callers must now be ready for a product with no price.
        Action::CheckInventory => {
            tool.output["properties"]["product"]["properties"]["price"]["type"] = json!(["number", "null"]);
        }
        // Review: new words in front of the model.
        Action::InventoryLevels => {
            tool.description = "List the units on hand of each product at the beauty counter, damaged ones included.";
        }
        // Breaking: a new name.
        Action::WeeklySales => tool.name = "get_sales",
        // Review: hosts decide from this hint how much to trust the tool.
        Action::Reserve => tool.annotations.destructive_hint = Some(true),
        // Breaking: a maximum came down.
        Action::Audit => tool.input["properties"]["shelves"]["maximum"] = json!(20),
    }
}
