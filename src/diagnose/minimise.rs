//! Finds the few items of many that have an effect.

/// The items, in order, without which `has_effect` is false. It must be true of them all, and false of none.
///
/// Each culprit is the end of the shortest prefix that has the effect together with the culprits found so far, so `k`
/// of `n` take about `k log n` tries. Once more than `most` are needed, it gives up and returns them all.
pub fn minimise<T: Clone, E>(
    items: &[T],
    most: usize,
    mut has_effect: impl FnMut(&[T]) -> Result<bool, E>,
) -> Result<Vec<T>, E> {
    let mut culprits: Vec<T> = Vec::new();
    let mut rest = items;
    while !rest.is_empty() && (culprits.is_empty() || !has_effect(&culprits)?) {
        if culprits.len() == most {
            return Ok(items.to_vec());
        }
        let (mut too_short, mut enough) = (0, rest.len());
        while enough - too_short > 1 {
            let middle = too_short.midpoint(enough);
            *(if has_effect(&[&rest[..middle], &culprits].concat())? { &mut enough } else { &mut too_short }) = middle;
        }
        culprits.insert(0, rest[enough - 1].clone());
        rest = &rest[..enough - 1];
    }
    // Where one item undoes another, a culprit may only have been needed against an item that is now gone.
    let mut index = 1;
    while index < culprits.len() {
        let without = [&culprits[..index], &culprits[index + 1..]].concat();
        if has_effect(&without)? { culprits = without } else { index += 1 }
    }
    Ok(culprits)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_finds_exactly_the_culprits_in_few_tries(culprits in prop::collection::btree_set(0..500u32, 1..4)) {
            let items: Vec<u32> = (0..500).collect();
            let mut tries = 0;
            let found = minimise(&items, usize::MAX, |some| {
                tries += 1;
                Ok::<_, ()>(culprits.iter().all(|culprit| some.contains(culprit)))
            });
            prop_assert!(tries <= 11 * culprits.len());
            prop_assert_eq!(found, Ok(Vec::from_iter(culprits)));
        }
    }

    #[test]
    fn an_item_that_undoes_the_effect_is_not_blamed() {
        // `p` pollutes and `c` cleans.
        let items: Vec<char> = "apbcdpe".chars().collect();
        let found =
            minimise(&items, usize::MAX, |some| Ok::<_, ()>(some.iter().rfind(|c| "pc".contains(**c)) == Some(&'p')));
        assert_eq!(found, Ok(vec!['p']));
    }
}
