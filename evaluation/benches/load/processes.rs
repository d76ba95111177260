//! What Linux says of a process.

/// Linux counts processor time in hundredths of a second.
const TICKS: f64 = 100.0;

fn read(pid: u32, file: &str) -> String {
    std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default()
}

fn with_children(pid: u32) -> Vec<u32> {
    let children = read(pid, &format!("task/{pid}/children"));
    children.split_whitespace().filter_map(|child| child.parse().ok()).chain([pid]).collect()
}

/// The program's, with its role if it has one.
pub fn name(pid: u32) -> String {
    let words = read(pid, "cmdline");
    let role = words.split('\0').skip_while(|word| *word != "--role").nth(1);
    role.map_or_else(|| read(pid, "comm").trim().into(), Into::into)
}

/// With that of its children, living or not.
pub fn processor_seconds(pid: u32) -> f64 {
    let ticks = |pid| -> f64 {
        let stat = read(pid, "stat");
        let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
        fields.skip(11).take(4).filter_map(|ticks| ticks.parse::<f64>().ok()).sum()
    };
    with_children(pid).into_iter().map(ticks).sum::<f64>() / TICKS
}

/// Resident, with its children's. A page that several processes share counts in part for each.
pub fn megabytes(pid: u32) -> f64 {
    let kilobytes = |pid| -> Option<f64> {
        read(pid, "smaps_rollup").split_whitespace().skip_while(|word| *word != "Pss:").nth(1)?.parse().ok()
    };
    with_children(pid).into_iter().filter_map(kilobytes).sum::<f64>() / 1024.0
}
