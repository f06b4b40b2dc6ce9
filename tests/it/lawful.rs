//! Servers that do nothing wrong.

use crate::support::{Mock, json_of};

#[test]
fn the_mock_serves_both_eras_over_both_transports() {
    for mock in [Mock::new(&[]), Mock::new(&["--http"])] {
        for revision in ["2025-03-26", "2025-11-25", "2026-07-28"] {
            let output = mock.run(&["call", "get_tide", "harbour=north", "--format", "json", "--protocol", revision]);
            assert_eq!(json_of(&output)["structuredContent"]["metres"], 4.5);
        }
    }
}
