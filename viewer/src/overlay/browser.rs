//! The left panel: the objects, the events, and what differs from the twin.

use std::collections::BTreeSet;

use egui::{Button, Response, RichText, ScrollArea, Ui, vec2};
use tickwork_sim::ObjectId;

use super::timeline::kind_color;
use super::tree::Tree;
use super::{FAINT, GOOD};
use crate::session::Session;
use crate::timeline::{Mark, Sieve};
use crate::twin::Differing;
use crate::work::Cached;

/// The height of a row of a list, in points.
pub(super) const ROW: f32 = 18.0;

#[derive(Clone, Copy, PartialEq)]
enum Tab {
    Objects,
    Events,
    Differences,
}

#[derive(Default)]
pub(super) struct Browser {
    /// The kinds of event that the timeline and the list leave out.
    pub hidden_kinds: BTreeSet<String>,
    /// Whether they have only the selected object's events.
    pub only_selected: bool,
    /// `None` until one is chosen.
    tab: Option<Tab>,
    tree: Tree,
    /// By the ticks of the run and its twin, and the timeline's revision.
    differences: Cached<[u64; 3], Vec<Differing>>,
    /// The tick that the list of events has been scrolled to.
    listed_at: Option<u64>,
}

impl Browser {
    pub fn sieve(&self, selected: Option<ObjectId>) -> Sieve {
        Sieve { hidden_kinds: self.hidden_kinds.clone(), only: selected.filter(|_| self.only_selected) }
    }

    pub fn show(&mut self, ui: &mut Ui, session: &mut Session<'_>) {
        let has_twin = session.twin.is_some();
        let tab = self.tab.unwrap_or(if has_twin { Tab::Differences } else { Tab::Objects });
        ui.add_space(4.0);
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (choice, name, offered) in [
                (Tab::Objects, "Objects", true),
                (Tab::Events, "Events", session.timeline.online.is_none()),
                (Tab::Differences, "Differences", has_twin),
            ] {
                if offered && ui.selectable_label(tab == choice, name).clicked() {
                    (self.tab, self.listed_at) = (Some(choice), None);
                }
            }
        });
        ui.separator();
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.spacing_mut().button_padding = vec2(4.0, 0.0);
        match tab {
            Tab::Objects => self.tree.show(ui, session),
            Tab::Events => self.events(ui, session),
            Tab::Differences => self.differences(ui, session),
        }
    }

    /// It follows the present tick.
    fn events(&mut self, ui: &mut Ui, session: &mut Session<'_>) {
        let (marks, tick, mut clicked) = (&session.timeline.marks, session.tick(), None);
        let places = &marks.sifted.places;
        ui.colored_label(FAINT, format!("{} of {}", places.len(), marks.all.len()));
        let mut area = ScrollArea::vertical().id_salt("events").auto_shrink(false);
        if self.listed_at.replace(tick) != Some(tick) {
            let before = places.len() - marks.sifted_from(tick).len();
            area = area
                .vertical_scroll_offset((before as f32 * (ROW + 1.0) - ui.available_height() * 0.5).max(0.0));
        }
        area.show_rows(ui, ROW, places.len(), |ui, seen| {
            for mark in places[seen].iter().map(|&place| &marks.all[place]) {
                let text = RichText::new(told(mark, session)).color(kind_color(mark.kind));
                if row(ui, mark.tick == tick, text, &mark.tick.to_string()).clicked() {
                    clicked = Some((mark.tick, mark.objects[0]));
                }
            }
        });
        if let Some((tick, object)) = clicked {
            self.listed_at = Some(tick);
            session.scrub(tick);
            if object.is_some() && !self.only_selected {
                session.select(object);
            }
        }
    }

    fn differences(&mut self, ui: &mut Ui, session: &mut Session<'_>) {
        let (sim, Some(twin)) = (session.timeline.sim(), &session.twin) else { return };
        let key = [sim.tick(), twin.course.sim().tick(), session.timeline.revision];
        let (all, mut clicked) =
            (self.differences.get(key, !session.is_running(), || twin.differences(sim)), None);
        if twin.beside(sim).is_none() {
            ui.colored_label(FAINT, format!("\"{}\" does not have this moment.", twin.names[1]));
        } else if all.is_empty() {
            ui.colored_label(GOOD, "Nothing differs on this tick.");
        }
        ScrollArea::vertical().id_salt("differences").auto_shrink(false).show_rows(
            ui,
            ROW,
            all.len(),
            |ui, seen| {
                for Differing { object, parts, apart } in &all[seen] {
                    let (parts, apart) =
                        (parts.join(", "), apart.filter(|&metres| metres > 0.0).map(distance));
                    let name = object.map_or(parts.clone(), |id| session.caption(id));
                    let note =
                        if object.is_some() { apart.as_deref().unwrap_or(&parts) } else { "game state" };
                    let is_selected = object.is_some() && *object == session.selected;
                    let response = row(ui, is_selected, RichText::new(name), note).on_hover_text(&parts);
                    clicked = clicked
                        .or(object.filter(|_| response.clicked()).map(|id| (id, response.double_clicked())));
                }
            },
        );
        if let Some((id, twice)) = clicked {
            session.select(Some(id));
            if twice {
                session.focus_on(id);
            }
        }
    }
}

fn distance(metres: f32) -> String {
    if metres < 0.001 { format!("{metres:.0e} m") } else { format!("{metres:.3} m") }
}

/// An event in words: `hit: crate, floor`.
pub(super) fn told(mark: &Mark, session: &Session<'_>) -> String {
    let parties = mark.objects.into_iter().flatten().map(|id| session.caption(id));
    let words: Vec<_> = mark.name().map(str::to_owned).into_iter().chain(parties).collect();
    let kind = &session.timeline.marks.kinds[mark.kind];
    if words.is_empty() { kind.clone() } else { format!("{kind}: {}", words.join(", ")) }
}

/// A row of a list, as wide as there is room, with a note at its right.
pub(super) fn row(ui: &mut Ui, is_selected: bool, text: RichText, note: &str) -> Response {
    /// Letters. More: the note leaves no room for the text.
    const LONGEST_NOTE: usize = 14;
    let note = RichText::new(note.chars().take(LONGEST_NOTE).collect::<String>()).size(11.0).color(FAINT);
    let button = Button::selectable(is_selected, text).right_text(note).truncate();
    ui.add(button.min_size(vec2(ui.available_width(), ROW)))
}
