//! Ragdolls and bone control, on generated rigs.

#[path = "../support/mod.rs"]
mod support;

mod bones;
mod cases;
mod control;
mod fitting;
mod lab;
mod laws;
mod rigs;

use self::lab::Figure;

fn each_figure(case: fn(&Figure)) {
    rigs::all().iter().for_each(case);
}

#[test]
fn turned_on_in_mid_run_no_bone_jumps_and_it_keeps_its_speed() {
    each_figure(cases::mid_run);
}

#[test]
fn turned_on_while_it_stands_it_goes_down() {
    each_figure(cases::standing_still);
}

#[test]
fn a_pose_outside_the_limits_eases_out() {
    each_figure(cases::outside_limits);
}

#[test]
fn turned_on_against_a_wall_it_eases_out() {
    each_figure(cases::against_a_wall);
}

#[test]
fn dropped_on_stairs_it_stays_whole_and_sleeps() {
    each_figure(cases::on_stairs);
}

#[test]
fn a_pile_of_ten_stays_whole_and_sleeps() {
    // The other people have the same bodies as the plain one.
    [
        rigs::plain(),
        rigs::dog(3).finish("dog"),
        rigs::snake(4).finish("snake"),
        rigs::crawler(4, 5).finish("spider"),
    ]
    .iter()
    .for_each(cases::in_a_pile);
}

#[test]
fn it_falls_the_same_in_any_units() {
    each_figure(cases::in_other_units);
}

#[test]
fn it_gets_up_where_it_fell() {
    each_figure(cases::getting_up);
}
