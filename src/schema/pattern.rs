//! Plain strings that are likely to match a pattern. The validator has the last word.

use regex_syntax::hir::{Class, Hir, HirKind};

const LONGEST_PATTERN: usize = 4096;
const MOST_STEPS: usize = 200_000;
const PLAIN: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890-_.!#%+:=@ ";

/// A parsed pattern, without its lookarounds.
pub struct Pattern(Hir);

impl Pattern {
    pub fn parse(pattern: &str) -> Option<Self> {
        let plain = (pattern.len() <= LONGEST_PATTERN).then(|| without_lookarounds(pattern))?;
        regex_syntax::parse(&plain).ok().map(Self)
    }

    /// A match of about `length` characters, where the pattern leaves room. Each `seed` makes other choices.
    pub fn sample(&self, length: usize, seed: usize) -> String {
        let write = |spare| {
            let mut writer = Writer { text: String::new(), spare, seed, steps: 0 };
            writer.write(&self.0);
            writer.text
        };
        write(length.saturating_sub(write(0).chars().count()))
    }
}

struct Writer {
    text: String,
    /// Characters still to add by repeating more often than the pattern demands.
    spare: usize,
    seed: usize,
    steps: usize,
}

impl Writer {
    fn choose(&mut self, options: usize) -> usize {
        let choice = self.seed % options;
        self.seed /= options;
        choice
    }

    fn write(&mut self, hir: &Hir) {
        self.steps += 1;
        match hir.kind() {
            HirKind::Literal(literal) => {
                self.steps += literal.0.len();
                self.text.push_str(&String::from_utf8_lossy(&literal.0));
            }
            HirKind::Class(Class::Unicode(class)) => {
                let ranges = class.ranges();
                let holds =
                    |c: &char| ranges.get(ranges.partition_point(|r| r.end() < *c)).is_some_and(|r| r.start() <= *c);
                let plain: Vec<char> = PLAIN.chars().filter(holds).take(if self.seed == 0 { 1 } else { 36 }).collect();
                let choice = self.choose(plain.len().max(1));
                self.text.extend(plain.get(choice).copied().or(ranges.first().map(|range| range.start())));
            }
            HirKind::Repetition(repetition) => {
                for round in 0..repetition.max.unwrap_or(u32::MAX) {
                    let is_extra = round >= repetition.min;
                    let shortest = repetition.sub.properties().minimum_len().unwrap_or(1).max(1);
                    if self.steps > MOST_STEPS || is_extra && self.spare < shortest {
                        break;
                    }
                    if is_extra {
                        self.spare -= shortest;
                    }
                    self.write(&repetition.sub);
                }
            }
            HirKind::Capture(capture) => self.write(&capture.sub),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.write(part)),
            HirKind::Alternation(options) => {
                let choice = self.choose(options.len());
                self.write(&options[choice]);
            }
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        }
    }
}

fn without_lookarounds(pattern: &str) -> String {
    let mut kept = String::new();
    let (mut skipped_groups, mut in_class, mut escaped) = (0, false, false);
    for (at, c) in pattern.char_indices() {
        let was_skipping = skipped_groups > 0;
        let opens_lookaround = || ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|open| pattern[at..].starts_with(open));
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            '[' | ']' => in_class = c == '[',
            '(' if !in_class && (was_skipping || opens_lookaround()) => skipped_groups += 1,
            ')' if !in_class && was_skipping => skipped_groups -= 1,
            _ => {}
        }
        if !was_skipping && skipped_groups == 0 {
            kept.push(c);
        }
    }
    // ECMA-262 takes a hyphen after a class escape literally.
    kept.replace(r"[\w-", r"[\w\-").replace(r"[\d-", r"[\d\-")
}
