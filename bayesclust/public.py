"""Where each public name is defined. `__init__` lists them."""

from bayesclust.analysis.analyse import analyse
from bayesclust.analysis.bayes_factors import bayes_factor
from bayesclust.analysis.comparison import compare
from bayesclust.analysis.complexity import complexity
from bayesclust.analysis.cross_validation import cross_validate
from bayesclust.analysis.evaluation import evaluate
from bayesclust.analysis.evidence import evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.groups import compare_groups
from bayesclust.analysis.reliability import reliability
from bayesclust.analysis.resampled_searches import stability
from bayesclust.analysis.sampling import build_model, sample
from bayesclust.analysis.search import search
from bayesclust.analysis.sensitivity import prior_sensitivity
from bayesclust.analysis.simulation import simulate
from bayesclust.analysis.structure_sampling import sample_structures
from bayesclust.data.similarity import Similarity
from bayesclust.display import results as _results  # which lets results show themselves
from bayesclust.display.reporting import report
from bayesclust.errors import BayesclustWarning, InputError
from bayesclust.exporting.export import export
from bayesclust.model.priors.settings import Priors
from bayesclust.reading.read import read
from bayesclust.storage.saving import load

analyze = analyse
