use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;
use statrs::stats_tests::Alternative;
use statrs::stats_tests::mannwhitneyu::{MannWhitneyUMethod, mannwhitneyu};

pub fn mean(values: &[f64]) -> f64 {
    values.mean()
}

/// Half the width of the mean's 95% confidence interval, by Student's t. It is `None` for a single value.
pub fn compute_margin(values: &[f64]) -> Option<f64> {
    compute_margin_from_deviation(values.std_dev(), values.len() as f64)
}

pub fn compute_margin_from_deviation(deviation: f64, count: f64) -> Option<f64> {
    let distribution = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
    Some(distribution.inverse_cdf(0.975) * deviation / count.sqrt())
}

/// Wilson's 95% interval of a rate, which is also valid near 0 and 1.
pub fn compute_rate_interval(rate: f64, count: f64) -> [f64; 2] {
    let prior = 1.96 * 1.96 / count;
    let half_width = (prior * rate * (1.0 - rate) + prior * prior / 4.0).sqrt();
    [-half_width, half_width].map(|offset| ((rate + prior / 2.0 + offset) / (1.0 + prior)).clamp(0.0, 1.0))
}

/// The two-sided p-value of the Mann-Whitney U test, by the normal approximation. The exact method of statrs 0.19 is
/// wrong: it returns the complement when the first sample is not the larger.
pub fn compute_mann_whitney_p(first: &[f64], second: &[f64]) -> Option<f64> {
    let (_, p) = mannwhitneyu(
        first,
        second,
        MannWhitneyUMethod::AsymptoticInclContinuityCorrection,
        Alternative::TwoSided,
    )
    .ok()?;
    // `p` is NaN when all values are equal.
    Some(if p.is_nan() { 1.0 } else { p })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_and_mann_whitney_test_match_reference_values() {
        assert!((compute_margin(&[1.0, 2.0, 3.0, 4.0, 5.0]).unwrap() - 2.776 * 0.5_f64.sqrt()).abs() < 1e-3);
        assert_eq!(compute_margin(&[1.0]), None);
        assert_eq!(compute_rate_interval(0.9, 100.0).map(|end| (1000.0 * end).round()), [826.0, 945.0]);
        // U is 8 from its mean, and its variance is 12.
        let (low, high) = ([1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]);
        assert!((compute_mann_whitney_p(&low, &high).unwrap() - 0.0304).abs() < 1e-4);
        assert_eq!(compute_mann_whitney_p(&low, &high), compute_mann_whitney_p(&high, &low));
        assert_eq!(compute_mann_whitney_p(&[1.0; 3], &[1.0; 3]), Some(1.0));
    }
}
