//! `soak`.

use crate::Desk;

#[test]
fn a_seed_gives_the_same_cases_on_any_number_of_threads() {
    let desk = Desk::new();
    let [one, two] = [1, 2].map(|threads| {
        desk.run(&format!("soak --seed 1 --cases 40 --threads {threads} --json")).exits(0).json()
    });
    assert_eq!(one, two);
    assert!(one["ok"] == true && one["cases"].as_u64().unwrap() >= 40, "{one}");
}

#[test]
fn a_level_that_cannot_be_read_is_named() {
    let desk = Desk::new();
    desk.run("soak castle.glb").exits(2).says(&["castle.glb"]);
    desk.write("cut.obj", "v 0 0 0\nf 1 2 3\n");
    desk.run("soak cut.obj").exits(2).says(&["cut.obj"]);
}
