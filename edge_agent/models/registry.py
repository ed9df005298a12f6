"""The model families."""

from edge_agent.models.smolvlm.family import SMOLVLM
from edge_agent.models.vispeak.family import VISPEAK

FAMILIES = {family.name: family for family in (SMOLVLM, VISPEAK)}
