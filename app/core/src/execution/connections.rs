//! Refuses connectors that lead round in a cycle, too deep, or to too much work.

use super::Problem;

const DEEPEST: usize = 16;
/// The most segments that a record can meet, if each collection has one element.
const MOST_STEPS: usize = 10_000;

/// An instance, as far as its connectors go.
#[derive(Default)]
pub(super) struct Junction<'a> {
    pub(super) name: &'a str,
    pub(super) segments: usize,
    /// Each connector's name, and the indexes of the instances that it may run.
    pub(super) connectors: Vec<(&'a str, Vec<usize>)>,
}

#[derive(Clone, Copy)]
enum Mark {
    New,
    Open,
    /// With its depth and its steps. An instance that is refused counts as nothing, since it never runs.
    Done(usize, usize),
}

struct Walk<'a> {
    junctions: &'a [Junction<'a>],
    marks: Vec<Mark>,
    path: Vec<&'a str>,
    problems: Vec<Problem>,
}

/// A problem for at least one instance of each cycle, and for each instance that is the first to pass a limit.
pub(super) fn check(junctions: &[Junction<'_>]) -> Vec<Problem> {
    let mut walk = Walk { junctions, marks: vec![Mark::New; junctions.len()], path: Vec::new(), problems: Vec::new() };
    (0..junctions.len()).for_each(|index| _ = walk.visit(index));
    walk.problems
}

impl Walk<'_> {
    /// The instance's depth and steps; `None` if the path has come round to it.
    fn visit(&mut self, index: usize) -> Option<(usize, usize)> {
        match self.marks[index] {
            Mark::Open => return None,
            Mark::Done(depth, steps) => return Some((depth, steps)),
            Mark::New => self.marks[index] = Mark::Open,
        }
        let junction = &self.junctions[index];
        self.path.push(junction.name);
        let measured = self.measure(junction);
        self.path.pop();
        let (depth, steps) = measured.map_err(|problem| self.problems.push(*problem)).unwrap_or_default();
        self.marks[index] = Mark::Done(depth, steps);
        Some((depth, steps))
    }

    fn measure(&mut self, junction: &Junction<'_>) -> Result<(usize, usize), Box<Problem>> {
        let (mut depth, mut steps) = (1, junction.segments);
        for (connector, targets) in &junction.connectors {
            let refuse =
                |cause: String, mend: &str| Box::new(Problem::of_segment(junction.name, connector, cause, mend));
            let mut longest = 0;
            for target in targets {
                let Some((below, more)) = self.visit(*target) else {
                    let again = self.junctions[*target].name;
                    let cycle = self.path.iter().skip_while(|name| **name != again).chain([&again]);
                    let cycle: Vec<_> = cycle.map(|name| format!("`{name}`")).collect();
                    let cause = format!("the connectors form a cycle: {}", cycle.join(" -> "));
                    return Err(refuse(cause, "remove one, or connect it to another instance"));
                };
                (depth, longest) = (depth.max(below + 1), longest.max(more));
            }
            steps += longest;
            if depth > DEEPEST {
                return Err(refuse(format!("pipelines are nested more than {DEEPEST} deep"), "merge some"));
            } else if steps > MOST_STEPS {
                return Err(refuse(format!("it leads to more than {MOST_STEPS} segments"), "use fewer connectors"));
            }
        }
        Ok((depth, steps))
    }
}
