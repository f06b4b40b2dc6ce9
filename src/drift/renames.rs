//! Recognises that one thing that is gone and one that is new are the same thing.

use std::collections::HashMap;

/// What a thing keeps through a rename, or None where it has nothing that could tell.
pub type Trait<'a, T> = &'a dyn Fn(&T) -> Option<String>;

/// Takes the renamed pairs out of `removed` and `added`. A trait decides only where exactly one on each side has it.
pub fn take<T>(removed: &mut Vec<T>, added: &mut Vec<T>, traits: &[Trait<T>]) -> Vec<(T, T)> {
    let mut pairs = Vec::new();
    for kept in traits {
        if removed.is_empty() || added.is_empty() {
            break;
        }
        let mut holders: HashMap<String, [Vec<usize>; 2]> = HashMap::new();
        for (side, things) in [&*removed, &*added].into_iter().enumerate() {
            for (index, found) in things.iter().enumerate().filter_map(|(index, thing)| Some((index, kept(thing)?))) {
                holders.entry(found).or_default()[side].push(index);
            }
        }
        let alone = holders.into_values().filter(|[old, new]| old.len() == 1 && new.len() == 1);
        let mut matched: Vec<_> = alone.map(|[old, new]| (old[0], new[0])).collect();
        matched.sort_unstable();
        let [mut old, mut new] = [&mut *removed, &mut *added].map(|side| side.drain(..).map(Some).collect::<Vec<_>>());
        pairs.extend(matched.into_iter().filter_map(|(from, to)| old[from].take().zip(new[to].take())));
        removed.extend(old.into_iter().flatten());
        added.extend(new.into_iter().flatten());
    }
    pairs
}

/// The same for `dryRun`, `dry_run` and `dry-run`.
pub fn spelling(name: &str) -> Option<String> {
    let letters: String = name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect();
    (!letters.is_empty()).then_some(letters)
}
