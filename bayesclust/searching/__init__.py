"""The search for features.

1. Grow, as Navarro and Lee (2001) do: add a feature, improve all the memberships, and stop when the
   score is well above the best seen.
2. Shake the best structure by adding, crossing or dropping features, anneal it, and polish it.
   The `climber` does these two steps at one ρ.
3. Independent `starts` race over the grid of ρ, and the values that trail are dropped. ρ = 1 never
   is, because every other value is judged against it.
4. Only then do the starts meet, and trade features.

A structure is admitted only if G has full rank and every weight is positive, since ½ ln det G falls
without bound as G nears singularity.
"""
