//! The tree of objects, and its search.

use std::collections::BTreeSet;

use egui::{Button, RichText, ScrollArea, TextEdit, Ui, vec2};
use tickwork_sim::{ObjectId, World};

use super::FAINT;
use super::browser::{ROW, row};
use crate::session::Session;
use crate::work::Cached;

/// Points by which each level is indented, and the width of its expander.
const INDENT: f32 = 14.0;

struct Row {
    id: ObjectId,
    depth: usize,
    has_children: bool,
}

/// The tick and the timeline's revision, the search, and the objects that are expanded.
type Key = ([u64; 2], String, BTreeSet<ObjectId>);

#[derive(Default)]
pub(super) struct Tree {
    search: String,
    expanded: BTreeSet<ObjectId>,
    rows: Cached<Key, Vec<Row>>,
    /// The selection that has been scrolled to.
    revealed: Option<ObjectId>,
}

impl Tree {
    pub fn show(&mut self, ui: &mut Ui, session: &mut Session<'_>) {
        ui.add(
            TextEdit::singleline(&mut self.search)
                .hint_text("Search names and kinds")
                .desired_width(f32::INFINITY),
        );
        let world = session.timeline.sim().world();
        let reveal = session
            .selected
            .filter(|_| std::mem::replace(&mut self.revealed, session.selected) != session.selected);
        self.expanded.extend(std::iter::successors(reveal, |&id| world.parent(id)).skip(1));
        let key = ([world.tick(), session.timeline.revision], self.search.clone(), self.expanded.clone());
        let at_once = reveal.is_some() || !session.is_running();
        let rows = self.rows.get(key, at_once, || rows(world, &self.search, &self.expanded));
        let (mut area, mut clicked) = (ScrollArea::vertical().id_salt("tree").auto_shrink(false), None);
        if let Some(at) = reveal.and_then(|id| rows.iter().position(|row| row.id == id)) {
            let above = at as f32 * (ROW + ui.spacing().item_spacing.y) - ui.available_height() * 0.5;
            area = area.vertical_scroll_offset(above.max(0.0));
        }
        area.show_rows(ui, ROW, rows.len(), |ui, seen| {
            for &Row { id, depth, has_children } in &rows[seen] {
                ui.horizontal(|ui| {
                    ui.spacing_mut().item_spacing.x = 0.0;
                    ui.add_space(INDENT * (depth + usize::from(!has_children)) as f32);
                    let sign =
                        RichText::new(if self.expanded.contains(&id) { "−" } else { "+" }).color(FAINT);
                    let expander = Button::new(sign).frame(false);
                    if has_children
                        && ui.add_sized(vec2(INDENT, ROW), expander).clicked()
                        && !self.expanded.remove(&id)
                    {
                        self.expanded.insert(id);
                    }
                    let caption = session.caption(id);
                    let kind =
                        kind_of(world, id).filter(|kind| !caption.starts_with(kind)).unwrap_or_default();
                    let response = row(ui, session.selected == Some(id), RichText::new(&caption), kind);
                    clicked = clicked.or(response.clicked().then_some((id, response.double_clicked())));
                });
            }
        });
        if let Some((id, twice)) = clicked {
            self.revealed = Some(id);
            session.select(Some(id));
            if twice {
                session.focus_on(id);
            }
        }
    }
}

fn kind_of(world: &World, id: ObjectId) -> Option<&str> {
    world.content().kind_name(world.kind(id).ok()?)
}

/// Named objects come first. A search gives a flat list of those that have all its words.
fn rows(world: &World, search: &str, expanded: &BTreeSet<ObjectId>) -> Vec<Row> {
    let mut all: Vec<_> = world.objects().collect();
    all.sort_by_cached_key(|&id| (world.content().name(id).is_none(), id));
    let search = search.to_lowercase();
    if !search.trim().is_empty() {
        let matches = |id: &ObjectId| {
            let text =
                format!("{} {} {id}", world.caption(*id, None), kind_of(world, *id).unwrap_or_default());
            let text =
                if search.contains('#') { &*text } else { text.rsplit_once(' ').map_or("", |it| it.0) };
            search.split_whitespace().all(|word| text.to_lowercase().contains(word))
        };
        return all.into_iter().filter(matches).map(|id| Row { id, depth: 0, has_children: false }).collect();
    }
    let children: BTreeSet<_> = all.iter().flat_map(|&id| world.children(id)).collect();
    let mut waiting: Vec<_> =
        all.into_iter().rev().filter(|id| !children.contains(id)).map(|id| (id, 0)).collect();
    let mut rows = Vec::new();
    while let Some((id, depth)) = waiting.pop() {
        let own: Vec<_> = world.children(id).collect();
        rows.push(Row { id, depth, has_children: !own.is_empty() });
        waiting
            .extend(own.into_iter().rev().filter(|_| expanded.contains(&id)).map(|child| (child, depth + 1)));
    }
    rows
}
