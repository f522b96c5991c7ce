//! With `NODE_EXTRA_CA_CERTS` set, Node 20 parses every root certificate as it starts, which is over half of its start.
//! Tests that never load `node:tls` cannot tell, so their processes get the variable only once they have started.

use super::transcript::Transcript;

pub const VARIABLE: &str = "NODE_EXTRA_CA_CERTS";
/// The probe, and a run after the target's neighbours.
const RUNS_TO_JUDGE: u32 = 2;

#[derive(Default)]
pub struct Certificates {
    runs_without_tls: u32,
    are_needed: bool,
}

impl Certificates {
    pub fn can_wait(&self) -> bool {
        std::env::var_os(VARIABLE).is_some() && !self.are_needed && self.runs_without_tls >= RUNS_TO_JUDGE
    }

    pub fn learn(&mut self, transcript: &Transcript) {
        self.are_needed |= transcript.has_loaded_tls;
        self.runs_without_tls += u32::from(transcript.result.is_some());
    }
}
