//! The checks against the table of the specification's obligations.

use std::{collections::BTreeSet, fs};

use crate::{folder, mcproof};

/// Tasks are an extension now.
const OUT_OF_SCOPE: [&str; 1] = ["tasks/"];
/// Obligations whose checks are laxer than their keyword, each for the reason that its record gives.
const LAXER: [&str; 2] = ["mrtr/state-integrity", "subscriptions/teardown-cancelled"];

#[test]
fn each_observable_obligation_has_a_check_as_strict_as_it_is() {
    let table = fs::read_to_string(folder("MCP_SHARED").join("spec/requirements.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().skip(1).map(|line| line.split('\t').collect()).collect();
    let (_, explained) = mcproof(&["explain"]);
    let checks = explained["checks"].as_array().unwrap();
    let covered: BTreeSet<_> =
        checks.iter().flat_map(|check| check["covers"].as_array().unwrap()).map(|id| id.as_str().unwrap()).collect();
    let known: BTreeSet<_> = rows.iter().map(|row| row[0]).collect();
    assert_eq!(covered.difference(&known).next(), None, "a check covers an obligation that does not exist");

    let mut gaps = Vec::new();
    for row in &rows {
        let [id, keyword, revisions, _, _, observe, ..] = row[..] else { panic!("{row:?} is short") };
        if observe == "none" || OUT_OF_SCOPE.iter().any(|area| id.starts_with(area)) {
            continue;
        }
        let enough: &[&str] = if keyword == "MUST" && !LAXER.contains(&id) { &["must"] } else { &["must", "should"] };
        for revision in revisions.split(',') {
            let mut covering = checks.iter().filter(|check| check["covers"].as_array().unwrap().contains(&id.into()));
            if !covering.any(|check| enough.iter().any(|level| check["levels"][revision] == *level)) {
                gaps.push(format!("{id} ({keyword} in {revision})"));
            }
        }
    }
    assert_eq!(gaps, [""; 0]);
}
