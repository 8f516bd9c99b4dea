//! What is measured, and how runs and cases are summarised.

use std::fmt;

use rjvm_driver::Outcome;

pub struct Metric {
    pub name: &'static str,
    unit: &'static str,
    read: fn(&Outcome) -> Option<f64>,
}

pub const METRICS: [Metric; 3] = [
    Metric { name: "steady", unit: "ms", read: steady_milliseconds },
    Metric { name: "wall", unit: "ms", read: |outcome| Some(outcome.wall.as_secs_f64() * 1000.0) },
    Metric { name: "peak memory", unit: "MB", read: |outcome| Some(outcome.peak_kilobytes as f64 / 1024.0) },
];

/// The time of one iteration once warm, which a benchmark measures itself.
fn steady_milliseconds(outcome: &Outcome) -> Option<f64> {
    outcome.stderr.lines().find_map(|line| line.strip_prefix("steady-ms: ")?.parse().ok())
}

/// One figure for each metric that the case has.
pub struct Row {
    group: String,
    /// None for the geometric mean of the group.
    case: Option<String>,
    values: [Option<f64>; METRICS.len()],
    pub ratios: [Option<f64>; METRICS.len()],
}

impl Row {
    /// Each pair is a run of rjvm and the run of HotSpot just before it.
    pub fn measure(group: &str, case: &str, pairs: &[(Outcome, Outcome)]) -> Row {
        let values = METRICS.map(|metric| median(pairs.iter().filter_map(|(rjvm, _)| (metric.read)(rjvm))));
        let ratios = METRICS.map(|Metric { read, .. }| {
            median(pairs.iter().filter_map(|(rjvm, hotspot)| Some(read(rjvm)? / read(hotspot)?)))
        });
        Row { group: group.into(), case: Some(case.into()), values, ratios }
    }

    pub fn label(&self) -> String {
        match &self.case {
            Some(case) => format!("{}/{case}", self.group),
            None => format!("{}: geometric mean", self.group),
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:24}", self.label())?;
        for ((metric, value), ratio) in METRICS.iter().zip(self.values).zip(self.ratios) {
            let value = value.map(|value| format!("{value:.1} {}", metric.unit)).unwrap_or_default();
            let ratio = ratio.map(|ratio| format!("{ratio:.2}x")).unwrap_or_default();
            write!(formatter, "{value:>13}{ratio:>8}")?;
        }
        Ok(())
    }
}

/// The rows of a group are adjacent.
pub fn group_means(rows: &[Row]) -> Vec<Row> {
    let mean = |group: &[Row]| Row {
        group: group[0].group.clone(),
        case: None,
        values: [None; METRICS.len()],
        ratios: std::array::from_fn(|metric| geometric_mean(group.iter().filter_map(|row| row.ratios[metric]))),
    };
    rows.chunk_by(|one, next| one.group == next.group).map(mean).collect()
}

pub fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some((values[(values.len() - 1) / 2] + upper) / 2.0)
}

pub fn geometric_mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = values.map(f64::ln).collect();
    (!logarithms.is_empty()).then(|| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp())
}

#[cfg(test)]
mod tests {
    use super::{geometric_mean, median};

    #[test]
    fn summaries_of_few_values() {
        assert_eq!(median([9.0, 1.0, 2.0].into_iter()), Some(2.0));
        assert_eq!(median([9.0, 1.0].into_iter()), Some(5.0));
        assert_eq!(geometric_mean([0.25, 4.0].into_iter()), Some(1.0));
        assert_eq!((median([].into_iter()), geometric_mean([].into_iter())), (None, None));
    }
}
