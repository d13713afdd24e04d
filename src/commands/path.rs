//! `path`: the way from one point of a scene to another.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::console::{say, say_json};
use super::exit::{Failure, Outcome, Status};
use super::input::Input;
use super::{Program, json};
use crate::math::Vec3;
use crate::{Navigator, limits};

#[derive(Args)]
pub(super) struct Path {
    /// A scene that has [navigation]; or a replay or a save of one, as it starts
    #[arg(value_name = "SCENE")]
    scene: PathBuf,
    /// Where to start
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    from: Vec3,
    /// Where to end
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    to: Vec3,
    /// Use the mesh of this one of [navigation.sizes]
    #[arg(long, value_name = "NAME")]
    size: Option<String>,
    /// Print only JSON on standard output
    #[arg(long)]
    json: bool,
}

fn point(text: &str) -> Result<Vec3, &'static str> {
    let numbers = text.trim().trim_start_matches('[').trim_end_matches(']').split(',');
    let numbers: Result<Vec<f32>, _> = numbers.map(|number| number.trim().parse()).collect();
    let three = numbers.ok().and_then(|numbers| <[f32; 3]>::try_from(numbers).ok());
    let point = three
        .ok_or("expected three numbers with commas between them and points for decimals, as in 1.5,0,-2")?;
    match point.iter().all(|number| number.abs() <= limits::COORDINATE) {
        true => Ok(point.into()),
        false => Err("the limit on coordinates is 10 km"),
    }
}

pub(super) fn path(program: &Program, args: &Path) -> Outcome {
    let (sim, _) = Input::open(program, &args.scene, None)?.start(program, None)?;
    let navigator = sim.world().navigator().and_then(|main| match &args.size {
        Some(name) => main.sized(name),
        None => Ok(main),
    });
    let navigator =
        navigator.map_err(|error| Failure::unusable(format_args!("{}: {error}", args.scene.display())))?;
    match (navigator.path(args.from, args.to), args.json) {
        (Some(path), true) => {
            let points: Vec<_> = path.points.into_iter().map(json::vector).collect();
            say_json(
                &json!({ "found": true, "length": json::number(path.length), "points": points, "links": path.links }),
            )?;
        }
        (Some(path), false) => {
            let line = |(at, point)| {
                format!("\n  {point:.2}{}", if path.links.contains(&at) { ", and by a link to" } else { "" })
            };
            say(format_args!(
                "{:.2} m{}",
                path.length,
                path.points.iter().enumerate().map(line).collect::<String>()
            ))?;
        }
        (None, as_json) => {
            let reason = reason(&navigator, args);
            match as_json {
                true => say_json(&json!({ "found": false, "length": null, "points": [], "reason": reason }))?,
                false => say(format_args!("no path: {reason}"))?,
            }
            return Ok(Status::Failed);
        }
    }
    Ok(Status::Fine)
}

fn reason(navigator: &Navigator<'_>, args: &Path) -> String {
    let ends = [("--from", args.from), ("--to", args.to)];
    let Some((flag, point)) = ends.into_iter().find(|&(_, point)| navigator.path(point, point).is_none())
    else {
        return "both points are on the mesh, but no open way joins them".to_owned();
    };
    match navigator.nearest(point, f32::INFINITY) {
        Some(nearest) => {
            format!("{flag} is not on an open part of the mesh; the nearest point that is, is {nearest:.2}")
        }
        None => "the mesh is empty: there is no static floor that a character fits on".to_owned(),
    }
}

/// The sizes of the meshes, for `inspect`.
pub(super) fn summary(content: &crate::Content) -> Option<serde_json::Value> {
    let (def, main) = (content.scene().navigation.as_ref()?, content.navigator().ok()?);
    let measure = |navigator: &Navigator<'_>| {
        let twice = |corners: Vec<Vec3>| {
            corners.windows(2).map(|it| (it[1] - corners[0]).cross(it[0] - corners[0]).y).sum::<f32>()
        };
        let area = (navigator.polygons().map(twice).sum::<f32>() * 0.5).round() as u64;
        json!({ "polygons": navigator.polygon_count(), "square_metres": area, "links": navigator.link_count() })
    };
    let mut summary = measure(&main);
    summary["areas"] = json!(def.areas.len());
    for name in def.sizes.keys() {
        summary["sizes"][name] = measure(&main.sized(name).ok()?);
    }
    Some(summary)
}
