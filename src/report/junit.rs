//! JUnit XML: a suite for each server, and a case for each check and subject.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::digest::{Digest, Item, Server, Verdict};

pub fn render(digest: &Digest) -> String {
    let mut report = Report::new(format!("mcproof {}", digest.command));
    for server in &digest.servers {
        let mut suite = TestSuite::new(&server.name);
        suite.add_test_cases(server.items.iter().map(|item| case(server, item)));
        if !server.notes.is_empty() {
            suite.set_system_out(server.notes.join("\n"));
        }
        report.add_test_suite(suite);
    }
    report.to_string().expect("a string takes any XML")
}

/// JUnit has no warnings, so they pass with their text as output. A known failure is skipped.
fn case(server: &Server, item: &Item) -> TestCase {
    let mut status = match item.verdict {
        Verdict::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Verdict::Fail | Verdict::Stale => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Known | Verdict::Skip => TestCaseStatus::skipped(),
        Verdict::Warn | Verdict::Pass => TestCaseStatus::success(),
    };
    match item.verdict {
        Verdict::Skip => status.set_message(&item.message),
        Verdict::Known => status.set_message(format!("known: {}", item.reason.as_ref().unwrap_or(&item.message))),
        Verdict::Fail => status.set_message(&item.message).set_type(item.grade),
        other => status.set_message(&item.message).set_type(other.name()),
    };
    let details = format!("{} · {}\n{}", item.verdict.name().to_uppercase(), item.scope(), item.details());
    if item.verdict.is_finding() {
        status.set_description(&details);
    }
    let mut case = TestCase::new(item.title(), status);
    case.set_classname(&server.name);
    if item.verdict == Verdict::Warn {
        case.set_system_out(details);
    }
    case
}
