//! Components and resources, field by field. What the twin has otherwise is marked, and a click plots a number.

use egui::{CollapsingHeader, Label, RichText, Sense, Ui};
use tickwork_sim::value::Value;
use tickwork_sim::{ObjectId, Sim};

use super::{ACCENT, DANGER, FAINT, GOOD, TWIN};
use crate::series::{Field, coordinates};
use crate::session::Session;
use crate::twin::counterpart;

/// Entries of one list that are shown. A mesh in a component would take seconds to lay out.
const MOST_ROWS: usize = 64;

type Parts = Vec<(String, Value)>;
/// A value in the run that is shown, and in its twin. Without a twin, they are the same.
type Pair<'v> = [Option<&'v Value>; 2];

enum Click {
    Plot(Field),
    Select(ObjectId),
}

pub(super) fn resources(ui: &mut Ui, session: &mut Session<'_>) {
    let all = |sim: &Sim| -> Parts {
        let value = |name: &str| Some((name.to_owned(), sim.world().describe_resource(name).ok()??));
        sim.layout().names().filter_map(value).collect()
    };
    let sim = session.timeline.sim();
    let theirs = session.twin.as_ref().and_then(|twin| twin.beside(sim)).map(all);
    let ours = all(sim);
    show(ui, session, &ours, theirs.as_ref(), false);
}

pub(super) fn components(ui: &mut Ui, session: &mut Session<'_>, id: ObjectId) {
    let all = |sim: &Sim, id: Option<ObjectId>| -> Parts {
        let parts = id.and_then(|id| sim.world().describe(id).ok());
        parts.into_iter().flatten().map(|(name, value)| (name.to_owned(), value)).collect()
    };
    let sim = session.timeline.sim();
    let (ours, twin) = (all(sim, Some(id)), session.twin.as_ref().and_then(|twin| twin.beside(sim)));
    let theirs = twin.map(|twin| all(twin, counterpart(id, sim.content(), twin.content())));
    if ours.is_empty() {
        ui.colored_label(FAINT, "It does not exist on this tick.");
    }
    let can_plot = session.timeline.online.is_none();
    show(ui, session, &ours, theirs.as_ref(), can_plot);
}

/// Those that differ come first.
fn show(ui: &mut Ui, session: &mut Session<'_>, ours: &Parts, theirs: Option<&Parts>, can_plot: bool) {
    let mut parts = paired(
        [ours, theirs.unwrap_or(ours)].map(|parts| parts.iter().map(|it| (it.0.clone(), &it.1)).collect()),
    );
    parts.sort_by_key(|(_, pair)| !differs(*pair));
    let mut click = None;
    for (name, pair) in parts {
        let mut sheet = Sheet { session, component: &name, can_plot, click: &mut click };
        let title = RichText::new(&name).color(if differs(pair) { DANGER } else { ACCENT });
        CollapsingHeader::new(title).id_salt(&name).default_open(true).show(ui, |ui| match entries(pair) {
            Some(entries) => sheet.fields(ui, "", entries),
            None => sheet.line(ui, "", "", pair),
        });
    }
    match click {
        Some(Click::Plot(field)) => session.toggle_plot(field),
        Some(Click::Select(id)) => session.select(Some(id)),
        None => {}
    }
}

fn differs([ours, theirs]: Pair<'_>) -> bool {
    ours.zip(theirs).is_none_or(|(ours, theirs)| !ours.same_bits(theirs))
}

/// Two lists of named values, side by side.
fn paired([ours, theirs]: [Vec<(String, &Value)>; 2]) -> Vec<(String, Pair<'_>)> {
    let mut all: Vec<_> = ours.into_iter().map(|(name, value)| (name, [Some(value), None])).collect();
    for (name, value) in theirs {
        match all.iter_mut().find(|entry| entry.0 == name) {
            Some((_, pair)) => pair[1] = Some(value),
            None => all.push((name, [None, Some(value)])),
        }
    }
    all
}

/// The parts of a value that does not fit on a line.
fn entries(pair: Pair<'_>) -> Option<Vec<(String, Pair<'_>)>> {
    let [ours, theirs] = pair.map(|value| value.map_or(Some(Vec::new()), parts_of));
    Some(paired([ours?, theirs?])).filter(|entries| !entries.is_empty())
}

fn parts_of(value: &Value) -> Option<Vec<(String, &Value)>> {
    let key = |key: &Value| if let Value::Text(text) = key { text.clone() } else { key.to_string() };
    let parts: Box<dyn Iterator<Item = (String, &Value)>> = match value {
        _ if coordinates(value).is_some() => return None,
        Value::Struct { fields, .. } => {
            Box::new(fields.iter().map(|(name, value)| (name.to_string(), value)))
        }
        Value::Map(pairs) => Box::new(pairs.iter().map(|(name, value)| (key(name), value))),
        Value::List(items) => Box::new(items.iter().enumerate().map(|(at, item)| (at.to_string(), item))),
        Value::Variant { name, value } if **value != Value::Unit => {
            Box::new([(name.to_string(), &**value)].into_iter())
        }
        Value::Option(Some(inner)) => return parts_of(inner),
        _ => return None,
    };
    Some(parts.take(MOST_ROWS).collect())
}

fn unwrapped(value: &Value) -> &Value {
    if let Value::Option(Some(inner)) = value { unwrapped(inner) } else { value }
}

struct Sheet<'a, 'g> {
    session: &'a Session<'g>,
    component: &'a str,
    can_plot: bool,
    click: &'a mut Option<Click>,
}

impl Sheet<'_, '_> {
    fn fields(&mut self, ui: &mut Ui, within: &str, all: Vec<(String, Pair<'_>)>) {
        for (name, pair) in all {
            let path = if within.is_empty() { name.clone() } else { format!("{within}.{name}") };
            let Some(inner) = entries(pair) else {
                self.line(ui, &name, &path, pair);
                continue;
            };
            let title = RichText::new(self.session.captioned(&name)).color(if differs(pair) {
                DANGER
            } else {
                FAINT
            });
            CollapsingHeader::new(title)
                .id_salt(&name)
                .default_open(differs(pair))
                .show(ui, |ui| self.fields(ui, &path, inner));
        }
    }

    fn line(&mut self, ui: &mut Ui, name: &str, path: &str, pair: Pair<'_>) {
        let [ours, theirs] = pair.map(|value| value.map(unwrapped));
        let is_vector = ours.and_then(coordinates).is_some();
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            let title =
                RichText::new(self.session.captioned(name)).color(if differs(pair) { DANGER } else { FAINT });
            self.plottable(ui, title, is_vector.then_some(path), "Click to plot its length");
            match ours {
                Some(&Value::Id(id)) => {
                    if ui.link(self.session.caption(id)).clicked() {
                        *self.click = Some(Click::Select(id));
                    }
                }
                Some(value) => self.numbers(ui, path, value),
                None => drop(ui.colored_label(FAINT, "absent")),
            }
        });
        let Some(twin) = self.session.twin.as_ref().filter(|_| differs(pair)) else { return };
        let [near, mut other] =
            [ours, theirs].map(|value| value.map_or("absent".into(), |it| self.brief(path, it)));
        let exact = theirs.map(|value| self.session.captioned(&value.to_string())).unwrap_or_default();
        if near == other {
            other.clone_from(&exact);
        }
        ui.label(small(format!("  {}: {other}", twin.names[1])).color(TWIN)).on_hover_text(exact);
    }

    fn numbers(&mut self, ui: &mut Ui, path: &str, value: &Value) {
        for (axis, number) in coordinates(value).unwrap_or_default() {
            let path = if path.is_empty() { axis } else { format!("{path}.{axis}") };
            self.plottable(
                ui,
                small(format!("{number:.3}")),
                Some(&path),
                &format!("{number:?}\nClick to plot it"),
            );
        }
        if coordinates(value).is_none() {
            let is_number = (value.as_f64().is_some() || matches!(value, Value::Bool(_)))
                && self.kind(path, value).is_none();
            let hint = format!("{value}{}", if is_number { "\nClick to plot it" } else { "" });
            self.plottable(ui, small(self.brief(path, value)), is_number.then_some(path), &hint);
        }
    }

    fn plottable(&mut self, ui: &mut Ui, text: RichText, path: Option<&str>, hint: &str) {
        let field = path
            .filter(|_| self.can_plot)
            .map(|path| Field { component: self.component.into(), path: path.into() });
        let is_plotted = field.as_ref().is_some_and(|field| self.session.plots.contains(field));
        let text = if is_plotted { text.color(GOOD).underline() } else { text };
        let response = ui.add(Label::new(text).sense(Sense::click()));
        let hint = if field.is_some() {
            hint
        } else {
            hint.split("Click to plot").next().unwrap_or_default().trim_end()
        };
        let response = if hint.is_empty() { response } else { response.on_hover_text(hint) };
        if let Some(field) = field.filter(|_| response.clicked()) {
            *self.click = Some(Click::Plot(field));
        }
    }

    /// The name of an object's kind, which its state holds as a number.
    fn kind(&self, path: &str, value: &Value) -> Option<&str> {
        let kind = (self.component == "object" && path == "kind").then(|| value.read_stored().ok())??;
        Some(self.session.level.0.kind_name(kind).unwrap_or("none"))
    }

    /// Numbers to the millimetre, so that they hold still; the exact ones are in the tooltip.
    fn brief(&self, path: &str, value: &Value) -> String {
        match (value, coordinates(value), self.kind(path, value)) {
            (_, _, Some(kind)) => kind.to_owned(),
            (_, Some(axes), _) => {
                axes.iter().map(|axis| format!("{:.3}", axis.1)).collect::<Vec<_>>().join(" ")
            }
            (Value::F32(number), ..) => format!("{number:.3}"),
            _ => self.session.captioned(&value.to_string()),
        }
    }
}

fn small(text: String) -> RichText {
    RichText::new(text).monospace().size(11.0)
}
