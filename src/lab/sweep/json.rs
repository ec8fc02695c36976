//! Rates over a grid of settings.

use super::Sweep;
use crate::{
    render::json::{Brief, serialize_as},
    scenario::Runner,
    sim::Seed,
};
use serde::Serialize;
use serde_json::{Map, Value, json};

#[derive(Serialize)]
struct Grid<'a> {
    runs: u64,
    seed: Seed,
    over: Vec<Value>,
    points: Vec<Point<'a>>,
}

#[derive(Serialize)]
struct Point<'a> {
    set: Map<String, Value>,
    conditions: &'a Runner,
    suite: Brief<'a>,
    tests: Vec<Brief<'a>>,
}

serialize_as!(Sweep, fields);

fn fields(sweep: &Sweep) -> Grid<'_> {
    let points = sweep.points.iter().map(|point| {
        let settings = sweep.dimensions.iter().zip(&point.values);
        let tests = sweep.tests.iter().enumerate();
        Point {
            set: settings.map(|(dimension, value)| (dimension.key.clone(), json!(value))).collect(),
            conditions: &point.runner,
            suite: Brief::suite(&point.suite),
            tests: tests
                .filter_map(|(index, name)| Some(Brief::test(name, point.test(index)?)))
                .collect(),
        }
    });
    Grid {
        runs: sweep.sampling.runs,
        seed: sweep.sampling.seed,
        over: sweep
            .dimensions
            .iter()
            .map(|each| json!({ "key": each.key, "values": each.values }))
            .collect(),
        points: points.collect(),
    }
}
