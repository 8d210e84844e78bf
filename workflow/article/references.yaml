valko:
  type: article
  title: Finite-time analysis of kernelised contextual bandits
  author: ["Valko, Michal", "Korda, Nathaniel", "Munos, Rémi", "Flaounas, Ilias", "Cristianini, Nello"]
  date: 2013
  parent: {type: proceedings, title: Conference on Uncertainty in Artificial Intelligence}
poster:
  type: misc
  title: Finite-time analysis of kernelised contextual bandits (poster)
  url: https://github.com/misovalko/misovalko.github.io
  author: ["Valko, Michal", "Korda, Nathaniel", "Munos, Rémi", "Flaounas, Ilias", "Cristianini, Nello"]
  date: 2013
bietti:
  type: article
  title: A contextual bandit bake-off
  author: ["Bietti, Alberto", "Agarwal, Alekh", "Langford, John"]
  date: 2021
  parent: {type: periodical, title: Journal of Machine Learning Research, volume: 22}
code:
  type: misc
  title: KernelUCB, MATLAB code, in the folder projects/kernelucb
  url: https://github.com/misovalko/misovalko.github.io
  author: "Valko, Michal"
chu:
  type: article
  title: Contextual bandits with linear payoff functions
  author: ["Chu, Wei", "Li, Lihong", "Reyzin, Lev", "Schapire, Robert"]
  date: 2011
  page-range: 208-214
  parent: {type: proceedings, title: International Conference on Artificial Intelligence and Statistics}
srinivas:
  type: article
  title: "Gaussian process optimization in the bandit setting: no regret and experimental design"
  author: ["Srinivas, Niranjan", "Krause, Andreas", "Kakade, Sham", "Seeger, Matthias"]
  date: 2010
  parent: {type: proceedings, title: International Conference on Machine Learning}
chowdhury:
  type: article
  title: On kernelized multi-armed bandits
  author: ["Chowdhury, Sayak Ray", "Gopalan, Aditya"]
  date: 2017
  page-range: 844-853
  parent: {type: proceedings, title: International Conference on Machine Learning}
foster:
  type: article
  title: "Beyond UCB: optimal and efficient contextual bandits with regression oracles"
  author: ["Foster, Dylan", "Rakhlin, Alexander"]
  date: 2020
  page-range: 3199-3210
  parent: {type: proceedings, title: International Conference on Machine Learning}
li:
  type: article
  title: Gaussian process bandit optimization with few batches
  author: ["Li, Zihan", "Scarlett, Jonathan"]
  date: 2022
  page-range: 92-107
  parent: {type: proceedings, title: International Conference on Artificial Intelligence and Statistics}
flynn:
  type: article
  title: Tighter confidence bounds for sequential kernel regression
  author: ["Flynn, Hamish", "Reeb, David"]
  date: 2025
  page-range: 3844-3852
  parent: {type: proceedings, title: International Conference on Artificial Intelligence and Statistics}
dary:
  type: misc
  title: Reddit Top 2.5 Million
  url: https://github.com/umbrae/reddit-top-2.5-million
  author: "Dary, Chris"
  date: 2013
zhang:
  type: article
  title: Neural Thompson sampling
  author: ["Zhang, Weitong", "Zhou, Dongruo", "Li, Lihong", "Gu, Quanquan"]
  date: 2021
  parent: {type: proceedings, title: International Conference on Learning Representations}
nilsson:
  type: article
  title: Tree ensembles for contextual bandits
  author: ["Nilsson, Hannes", "Johansson, Rikard", "Åkerblom, Niklas", "Haghir Chehreghani, Morteza"]
  date: 2024
  parent: {type: periodical, title: Transactions on Machine Learning Research}
auer:
  type: article
  title: Using confidence bounds for exploitation-exploration trade-offs
  author: "Auer, Peter"
  date: 2002
  page-range: 397-422
  parent: {type: periodical, title: Journal of Machine Learning Research, volume: 3}
abbasi:
  type: article
  title: Improved algorithms for linear stochastic bandits
  author: ["Abbasi-Yadkori, Yasin", "Pál, Dávid", "Szepesvári, Csaba"]
  date: 2011
  parent: {type: proceedings, title: Advances in Neural Information Processing Systems}
camilleri:
  type: article
  title: High-dimensional experimental design and kernel bandits
  author: ["Camilleri, Romain", "Katz-Samuels, Julian", "Jamieson, Kevin"]
  date: 2021
  page-range: 1227-1237
  parent: {type: proceedings, title: International Conference on Machine Learning}
zhu:
  type: article
  title: Pareto optimal model selection in linear bandits
  author: ["Zhu, Yinglun", "Nowak, Robert"]
  date: 2022
  parent: {type: proceedings, title: International Conference on Artificial Intelligence and Statistics}
marinov:
  type: article
  title: The Pareto frontier of model selection for general contextual bandits
  author: ["Marinov, Teodor V.", "Zimmert, Julian"]
  date: 2021
  parent: {type: proceedings, title: Advances in Neural Information Processing Systems}
janz:
  type: misc
  title: Hierarchical-GP-UCB, algorithms.py at commit c1566d9
  url: https://github.com/DavidJanz/Hierarchical-GP-UCB
  author: "Janz, David"
gales:
  type: article
  title: Norm-agnostic linear bandits
  author: ["Gales, Spencer B.", "Sethuraman, Sunder", "Jun, Kwang-Sung"]
  date: 2022
  page-range: 73-91
  parent: {type: proceedings, title: International Conference on Artificial Intelligence and Statistics}
dann:
  type: article
  title: "Policy certificates: Towards accountable reinforcement learning"
  author: ["Dann, Christoph", "Li, Lihong", "Wei, Wei", "Brunskill, Emma"]
  date: 2019
  parent: {type: proceedings, title: International Conference on Machine Learning}
luo:
  type: article
  title: Geometry-aware approaches for balancing performance and theoretical guarantees in linear bandits
  author: ["Luo, Yuwei", "Bayati, Mohsen"]
  date: 2025
  parent: {type: proceedings, title: International Conference on Learning Representations}
