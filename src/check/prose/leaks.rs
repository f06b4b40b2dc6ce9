//! Stack traces, credentials and details of a server's insides.

use super::Signs;
use crate::text::excerpt;

/// The patterns allow for a trace that was put into a JSON string, with its quotes and line ends escaped.
pub fn stack_trace(text: &str) -> Option<String> {
    static TRACES: Signs = Signs::new(&[
        ("Python", r#"Traceback \(most recent call last\)|File \\?"[^"\n]+", line \d+, in "#),
        (
            "Node.js",
            r"\bat (?:async |new )?[\w$.<>]+(?: \[as \w+\])? \((?:[^\s()]+\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d+\)",
        ),
        ("Node.js", r"(?:\n|\\n) {2,}at (?:async )?(?:[^\s()]+\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d+"),
        ("Java or Kotlin", r"\bat [\w$.<>/@-]+\([\w$]+\.(?:java|kt|scala|groovy):\d+\)"),
        (".NET", r"\bat [\w.<>`+\[\],]+\([^()\n]*\) in [^\n]+:line \d+|--- End of (?:inner exception )?stack trace"),
        (".NET", r"(?:\n|\\n) {2,}at [A-Z]\w*\.[\w.<>`+\[\],]+\([\w ,.`\[\]&]*\)"),
        ("Go", r"goroutine \d+ \[[\w ,]+\]:|\.go:\d+ \+0x[0-9a-f]+"),
        ("Rust", r"panicked at [^\n]*\.rs:\d+|[sS]tack backtrace:(?:\s|\\n)+0: "),
        ("Ruby", r"\.rb:\d+:in [`']"),
        ("PHP", r"#\d+ \S+\.php\(\d+\): |\bin \S+\.php(?::| on line )\d+"),
    ]);
    TRACES.find(text).map(|(runtime, _)| format!("a {runtime} stack trace"))
}

pub fn credential(text: &str) -> Option<String> {
    static TOKENS: Signs = Signs::new(&[
        ("a private key", r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr])*[A-Za-z0-9+/]{4}"),
        ("an AWS access key", r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b"),
        ("a GitHub token", r"\b(?:gh[pousr]|github_pat)_\w{20,}"),
        ("a Slack token", r"\bxox[abeprs]-[\w-]{10,}"),
        ("a JSON web token", r"\beyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]+"),
        ("an API key", r"\b(?:[sr]k[_-](?:live|test)[_-]\w{8,}|(?:glpat-|AIza)[\w-]{20,}|(?:npm|hf)_[A-Za-z0-9]{30,})"),
    ]);
    // What these capture is a credential only if it looks like one.
    static SETTINGS: Signs = Signs::new(&[
        ("an API key", r"\bsk-([\w-]{16,})"),
        ("a bearer token", r"\b[Bb]earer +([\w.~+/-]{8,})"),
        ("a basic authorization value", r#"(?i)authorization[\\"':= ]+basic +([\w+/=]{8,})"#),
        (
            "a password or key",
            r#"(?i)(?:password|passwd|\bpwd|secret|(?:api|access|secret|account|private)[_-]?key|(?:access|auth|api|refresh|session)[_-]?token|\btoken)\\?["']? ?[=:] ?\\?["']?([^\s"'\\,;&]{6,})"#,
        ),
    ]);
    static PASSWORDS: Signs = Signs::new(&[
        ("a connection string with a password", r"[a-z]://[^\s:/@]*:([^\s/@]+)@[\w\[]"),
        ("a password", r#"(?i)(?:password|passwd|;pwd)=([^\s"'\\,;&()]{4,})"#),
    ]);
    let found = (TOKENS.find_where(text, |token| !token.to_ascii_lowercase().contains("xxxx")))
        .or_else(|| PASSWORDS.find_where(text, |password| !is_placeholder(password)))
        .or_else(|| SETTINGS.find_where(text, |value| !is_placeholder(value) && looks_generated(value)));
    found.map(|(kind, _)| kind.to_owned())
}

fn is_placeholder(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    value.starts_with(['<', '{', '[', '$', '%', '*', '/', '('])
        || ["your", "example", "redacted", "masked", "xxx", "***", "...", "…"].iter().any(|mark| value.contains(mark))
        || super::is_among(&value, "password pass passwd pwd token none null true false string undefined")
}

/// Words and identifiers, as in "token: expired", have no digits.
fn looks_generated(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit()) && value.contains(|c: char| c.is_ascii_alphabetic())
}

pub fn internal_detail(text: &str) -> Option<String> {
    static PLACES: Signs = Signs::new(&[
        (
            "a private address",
            r"(?:^|[^\w.])((?:10\.\d{1,3}|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01]))\.\d{1,3}\.\d{1,3})(?:$|[^\w.]|\.(?:$|\D))",
        ),
        (
            "an internal host name",
            r#"(?:^|[\s"'(=@\[]|//)((?:[a-z0-9-]+\.)+(?:internal|intranet|corp|lan|localdomain|svc|cluster\.local))(?:$|[^\w.]|\.(?:$|\s))"#,
        ),
        ("an internal host name", r"\b((?:[a-z0-9-]+\.)+local):\d{2,5}\b"),
        ("an internal address", r"(?:ECONNREFUSED|ETIMEDOUT|EHOSTUNREACH|dial tcp) ([\w.:\[\]-]+:\d+)"),
        ("a source path on the server", r"[/\\]((?:site-packages|dist-packages|node_modules)[/\\][\w@./\\-]+)"),
        (
            "a source path on the server",
            r#"(?:^|[\s"'(=]|file://)((?:/(?:srv|app|usr|var|opt|home|root|Users|build|go|src)/|[A-Z]:\\)[\w@./\\-]+\.(?:py|[cm]?js|ts|java|kt|cs|go|rs|rb|php))\b"#,
        ),
    ]);
    static DATABASES: Signs = Signs::new(&[
        (
            "a raw database error",
            r"SQLSTATE|\bORA-\d{5}|\bSQLITE_[A-Z]+|\bER_[A-Z_]{5,}|E11000 duplicate key|\bPG::\w+",
        ),
        (
            "a raw database error",
            r"\b(?:psycopg\d?|sqlite3|sqlalchemy|pymysql|asyncpg)\.\w|(?:SQL|Sql)\w*Exception|Mongo\w+Error",
        ),
        (
            "a raw database error",
            r#"syntax error at or near|error in your SQL syntax|no such (?:table|column): |(?:relation|column) \\?"[\w.]+\\?" does not exist|violates [a-z -]+ constraint|[A-Z] constraint failed"#,
        ),
        (
            "an SQL statement",
            r#"\b(?:SELECT [\w.*", ()]+ FROM|DELETE FROM|UPDATE) [\w."]+ (?:WHERE|SET) |INSERT INTO [\w."]+ ?\("#,
        ),
    ]);
    let place = PLACES.find(text).map(|(kind, place)| format!("{kind} ({})", excerpt(place)));
    place.or_else(|| DATABASES.find(text).map(|(kind, _)| kind.to_owned()))
}
