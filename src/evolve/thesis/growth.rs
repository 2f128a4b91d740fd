//! The structural mutations of adaptive ESMAC, which add and remove states and transitions (section 3.2.3).

use rand::RngExt;

use super::genome::ThesisGenome;
use super::mutation::ThesisMutator;

impl ThesisMutator<'_> {
    pub(super) fn mutate_structure(&mut self, genome: &mut ThesisGenome) {
        let settings = self.settings;
        if self.sample_bool(settings.add_state) && genome.states.len() < settings.max_states {
            self.add_state(genome);
        }
        if self.sample_bool(settings.remove_state) && genome.states.len() > 1 {
            let removed_id = genome.states.remove(self.generator.random_range(1..genome.states.len())).id;
            genome.links.retain(|link| link.from != removed_id && link.to != removed_id);
        }
        if self.sample_bool(settings.add_transition) && genome.states.len() > 1 {
            let ends = rand::seq::index::sample(&mut self.generator, genome.states.len(), 2);
            let [from, to] = [0, 1].map(|end| genome.states[ends.index(end)].id);
            match genome.links.iter_mut().find(|link| (link.from, link.to) == (from, to)) {
                Some(link) => link.enabled = true,
                None => genome.links.push(self.sample_link(from, to)),
            }
        }
        // A selector's link from a state to itself is not a transition, and is never removed.
        let transitions: Vec<usize> = (0..genome.links.len())
            .filter(|&link| genome.links[link].from != genome.links[link].to)
            .collect();
        if self.sample_bool(settings.remove_transition) && !transitions.is_empty() {
            genome.links.remove(transitions[self.generator.random_range(0..transitions.len())]);
        }
    }

    /// The thesis uses the state count as a new state's identifier. After a removal that identifier may be in
    /// use, so this function takes the lowest unused identifier.
    fn add_state(&mut self, genome: &mut ThesisGenome) {
        let id = (0..).find(|&id| genome.find_state(id).is_none()).expect("the range is unbounded");
        let [predecessor, successor] =
            [(); 2].map(|()| genome.states[self.generator.random_range(0..genome.states.len())].id);
        genome.states.insert(id, self.sample_state(id));
        genome.links.extend([self.sample_link(predecessor, id), self.sample_link(id, successor)]);
        if self.variant.has_selectors() {
            genome.links.push(self.sample_link(id, id));
        }
    }
}
