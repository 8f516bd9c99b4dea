//! Draws the ratios as SVG: one panel for each metric, with bars that grow left or right from HotSpot's figure.

use crate::figures::{METRICS, Row};

const LABEL_WIDTH: f64 = 180.0;
const PANEL_WIDTH: f64 = 240.0;
/// Leaves room in the panel for the number at the end of the longest bar.
const LONGEST_BAR: f64 = 78.0;
const ROW_HEIGHT: f64 = 20.0;
const TOP: f64 = 64.0;
const BETTER: &str = "#2b7bba";
const WORSE: &str = "#d9822b";

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{content}</text>\n")
}

pub fn draw(rows: &[Row], jdk_version: &str) -> String {
    let width = LABEL_WIDTH + PANEL_WIDTH * METRICS.len() as f64;
    let row_top = |index: usize| TOP + ROW_HEIGHT * index as f64;
    let (bottom, height) = (row_top(rows.len()), row_top(rows.len() + 1));
    // The scale is logarithmic, so that half and double are equally long.
    let extent = rows.iter().flat_map(|row| row.ratios).flatten().map(|ratio| ratio.log2().abs()).fold(1.0, f64::max);

    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}' \
         font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n"
    );
    let title = format!("rjvm as a multiple of HotSpot {jdk_version}. Left is better; the scale is logarithmic.");
    svg += &text(width / 2.0, 22.0, "middle", &title);
    for (index, row) in rows.iter().enumerate() {
        svg += &text(LABEL_WIDTH - 8.0, row_top(index) + 14.0, "end", &row.label());
    }
    for (panel, metric) in METRICS.iter().enumerate() {
        let axis = LABEL_WIDTH + PANEL_WIDTH * (panel as f64 + 0.5);
        svg += &text(axis, TOP - 10.0, "middle", metric.name);
        for (index, row) in rows.iter().enumerate() {
            if let Some(ratio) = row.ratios[panel] {
                svg += &bar(axis, row_top(index), ratio.log2() / extent * LONGEST_BAR, ratio);
            }
        }
        svg += &format!("<line x1='{axis}' x2='{axis}' y1='{TOP}' y2='{bottom}' stroke='#444'/>\n");
    }
    svg + "</svg>\n"
}

fn bar(axis: f64, top: f64, length: f64, ratio: f64) -> String {
    let (colour, gap, anchor) = if length < 0.0 { (BETTER, -4.0, "end") } else { (WORSE, 4.0, "start") };
    let (x, y, width) = (axis + length.min(0.0), top + 3.0, length.abs());
    format!("<rect x='{x:.1}' y='{y}' width='{width:.1}' height='14' fill='{colour}'/>\n")
        + &text(axis + length + gap, top + 14.0, anchor, &format!("{ratio:.2}"))
}
