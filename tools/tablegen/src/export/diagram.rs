//! A netlist's block diagram, as text and as a picture. Its parts stand in a column, in the order of their stages.

use mufu_numbers::grouped;

use crate::netlist::{Netlist, Part};

/// In pixels: a box, the distance from one to the next, and that between the wires that pass boxes by.
const BOX: (usize, usize) = (300, 30);
const PITCH: usize = 62;
const LANE: usize = 26;
const MARGIN: usize = 24;

/// A line for each part, with its estimated cells and the bits that it reads of others.
pub fn diagram_in_text(netlist: &Netlist) -> Vec<String> {
    let (parts, mut lines, mut stage) = (netlist.parts(), Vec::new(), 0);
    for part in &parts {
        let passed = std::mem::replace(&mut stage, part.stage)..part.stage;
        lines.extend(passed.map(|_| "══╪══ registers".to_owned()));
        let source =
            |&(index, bits): &(usize, usize)| format!("{bits} from {}", parts[index].title);
        let sources = part.sources.iter().map(source).collect::<Vec<_>>().join(", ");
        let line = match part.title {
            "x" => format!("  x, {} bits", netlist.input_bits()),
            "y" => format!("  y, {} bits", netlist.output.bits()),
            title => format!("  ├─ {title:<22}{:>13}   ← {sources}", cells(part)),
        };
        lines.push(line);
    }
    lines
}

fn cells(part: &Part) -> String {
    format!("{} cell{}", grouped(part.cells.into()), if part.cells == 1 { "" } else { "s" })
}

/// The name is an identifier, and the titles are tablegen's own, so none needs escaping.
pub(super) fn picture(name: &str, netlist: &Netlist) -> String {
    let parts = netlist.parts();
    let top = |index: usize| MARGIN + 30 + index * PITCH;
    let (right, middle) = (MARGIN + BOX.0, MARGIN + BOX.0 / 2);
    let (mut shapes, mut lanes) = (Vec::new(), Vec::<usize>::new());
    let label = |x: usize, y: usize, anchor: &str, text: &str| {
        format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{text}</text>"#)
    };
    let arrow = |path: String| {
        format!(r##"<path d="{path}" fill="none" stroke="#555" marker-end="url(#head)"/>"##)
    };
    for (index, part) in parts.iter().enumerate() {
        let (y, is_port) = (top(index), index == 0 || index + 1 == parts.len());
        let fill = if is_port { "#fff" } else { "#dcecf8" };
        shapes.push(format!(
            r##"<rect x="{MARGIN}" y="{y}" width="{}" height="{}" rx="4" fill="{fill}" stroke="#0072b2"/>"##,
            BOX.0, BOX.1
        ));
        shapes.push(label(MARGIN + 10, y + 20, "start", part.title));
        shapes.extend((!is_port).then(|| label(right - 10, y + 20, "end", &cells(part))));
        if index > 0 && parts[index - 1].stage < part.stage {
            shapes.push(format!(
                r##"<line x1="0" x2="100%" y1="{0}" y2="{0}" stroke="#d55e00" stroke-dasharray="6 4"/>"##,
                y - 11
            ));
            shapes.push(label(MARGIN, y - 15, "start", "registers"));
        }
        for &(source, bits) in part.sources.iter().rev() {
            let (start, bits) = (top(source) + BOX.1, bits.to_string());
            if source + 1 == index {
                shapes.extend([
                    arrow(format!("M{middle} {start}V{y}")),
                    label(middle + 6, start + 14, "start", &bits),
                ]);
                continue;
            }
            // A lane is free again from the part at which its last wire ends.
            let lane = lanes.iter().position(|&end| end <= source).unwrap_or(lanes.len());
            lanes.resize(lanes.len().max(lane + 1), 0);
            lanes[lane] = index;
            let x = right + LANE * (lane + 1);
            shapes.push(arrow(format!("M{right} {}H{x}V{}H{right}", start - 7, y + 9)));
            shapes.push(label(x + 3, y, "start", &bits));
        }
    }
    let (width, height) =
        (right + LANE * (lanes.len() + 1) + MARGIN, top(parts.len() - 1) + BOX.1 + MARGIN);
    let title = format!("{name}: about {} cells", grouped(netlist.area().cells.into()));
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="13">
<marker id="head" markerWidth="8" markerHeight="8" refX="8" refY="4" orient="auto"><path d="M0 0L8 4L0 8z" fill="#555"/></marker>
<rect width="100%" height="100%" fill="#fff"/>
{}
{}
</svg>
"##,
        label(MARGIN, MARGIN + 8, "start", &title),
        shapes.join("\n")
    )
}
