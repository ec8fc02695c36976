//! Profiles against real test runners.

mod blind_spots;
mod crashes;
mod go_observed;
mod machine;
mod manual;
mod orders;
mod playwright;
mod strays;
