//! Settings, baselines and fleets.
