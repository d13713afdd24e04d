//! A game's own Python module: the test games, and one that breaks when it is asked to.

use tickwork::Program;
use tickwork::prelude::*;
use tickwork_test_games::heist::Heist;
use tickwork_test_games::museum::Museum;

tickwork_python::module!(heist, Program::new(Heist).game(Museum).game(fragile));

/// The points that an object was marked with.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Marks(Vec<i32>);

#[derive(Clone, Serialize, Deserialize)]
struct Mark {
    target: ObjectId,
    points: i32,
}

/// It goes to the level `cellar` at once. There, `use` is a panic if the hero is near the `fuse`.
fn fragile(rules: &mut Rules) {
    rules.name("fragile");
    rules.component::<Marks>("marks");
    rules.command::<Mark>("mark");
    rules.on_start(|world| {
        if world.level().is_none() {
            world.change_level("cellar");
        }
        Ok(())
    });
    rules.before_physics(|world| {
        for (_, Mark { target, points }) in world.commands::<Mark>()? {
            let mut marks = world.get::<Marks>(target).unwrap_or_default();
            marks.0.push(points);
            world.insert(target, marks)?;
        }
        Ok(())
    });
    rules.after_physics(|world| {
        let Ok(fuse) = world.find("fuse") else { return Ok(()) };
        let gap = world.transform(fuse)?.position.distance(world.transform(world.find("hero")?)?.position);
        assert!(gap > 1.0 || !world.pressed(PlayerId(0), Buttons::USE), "the fuse was lit");
        Ok(())
    });
}
