//! Any bytes, as a report and as a failure's message. Nothing may panic, hang or exhaust memory.
#![no_main]

use flakerad::{Run, advise, analyse, mask, parse_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(!mask(&String::from_utf8_lossy(&bytes[..bytes.len().min(300)])).contains('\n'));

    let Ok(results) = parse_bytes(bytes) else { return };
    let analysis = analyse(&[1, 2].map(|run| Run { run, results: results.clone(), exit_code: None }));
    for flake in &analysis.flakes {
        assert!(!flake.retried_runs.is_empty(), "two identical runs made {} flaky", flake.id);
    }
    for flake in analysis.flakes.iter().chain(&analysis.broken) {
        assert_eq!((flake.failed, flake.total), (2, 2));
        assert!(!advise(flake).is_empty());
    }
});
