"""The canvas and its ink as data: lines, strands, drawings, seats and undo history."""
