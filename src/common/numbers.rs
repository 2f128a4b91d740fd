//! Rounding that never turns "rarely" into "never", or "nearly always" into "always".

const MAX_DECIMALS: usize = 9;

/// `fraction` as a percentage with `decimals` decimals, or with more if it would be rounded to 0% or 100%.
pub fn format_percent(fraction: f64, decimals: usize) -> String {
    let percent = 100.0 * fraction;
    let decimals = count_decimals(percent.min(100.0 - percent), decimals);
    format!("{percent:.decimals$}%")
}

/// `value` with `decimals` decimals, or with more if it would be rounded to 0.
pub fn format_nonzero(value: f64, decimals: usize) -> String {
    let decimals = count_decimals(value.abs(), decimals);
    format!("{value:.decimals$}")
}

fn count_decimals(magnitude: f64, min_decimals: usize) -> usize {
    let is_enough = |decimals: &usize| magnitude * 10_f64.powi(*decimals as i32) > 0.5;
    (min_decimals..=MAX_DECIMALS).find(is_enough).unwrap_or(min_decimals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_exact_values_are_shown_as_zero_or_one_hundred_percent() {
        let percentages = [0.0, 0.0039, 0.005, 0.42, 0.995, 0.99996, 1.0].map(|rate| format_percent(rate, 0));
        assert_eq!(percentages, ["0%", "0.4%", "0.5%", "42%", "99.5%", "99.996%", "100%"]);
        assert_eq!([0.0, 0.0039, 1.234].map(|value| format_nonzero(value, 2)), ["0.00", "0.004", "1.23"]);
    }
}
