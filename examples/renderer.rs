//! A renderer of your own: this one draws the world from above, in text.
//!
//! `cargo run --example renderer`

use std::io::Write;

use tickwork::prelude::*;

const COLUMNS: usize = 64;
const ROWS: usize = 24;
/// A letter is about twice as high as it is wide.
const LETTERS_PER_METRE: Vec2 = Vec2::new(2.0, 1.0);

struct Map<W>(W);

impl<W: Write> Renderer for Map<W> {
    type Error = std::io::Error;

    fn render(&mut self, previous: &Snapshot, current: &Snapshot, blend: f32) -> Result<(), Self::Error> {
        let mut grid = [[' '; COLUMNS]; ROWS];
        let still = current.scenery.instances.iter().map(|it| (it.transform, '#'));
        let moving = current.instances.iter().map(|it| (it.blended(previous.instance(it.id), blend), 'o'));
        for (transform, letter) in still.chain(moving) {
            let place = vec2(transform.position.x, transform.position.z) * LETTERS_PER_METRE
                + vec2(COLUMNS as f32, ROWS as f32) / 2.0;
            if place.min_element() >= 0.0
                && let Some(cell) =
                    grid.get_mut(place.y as usize).and_then(|row| row.get_mut(place.x as usize))
            {
                *cell = letter;
            }
        }
        writeln!(self.0, "tick {}", current.tick)?;
        grid.iter().try_for_each(|row| writeln!(self.0, "|{}|", String::from_iter(row)))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut sim = Scene::open(concat!(env!("CARGO_MANIFEST_DIR"), "/scenes/movers.toml"))?.start(&Plain)?;
    let (mut previous, mut current) = (sim.snapshot(), sim.snapshot());
    let mut map = Map(std::io::stdout().lock());
    for _ in 0..120 {
        sim.step(&InputFrame::default())?;
        std::mem::swap(&mut previous, &mut current);
        sim.snapshot_into(&mut current);
        if sim.tick() % 60 == 0 {
            map.render(&previous, &current, 0.5)?;
        }
    }
    Ok(())
}
