"""Recording a simulation, and playing a recording."""
