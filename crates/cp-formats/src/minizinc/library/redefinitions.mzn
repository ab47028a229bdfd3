% Set variables become Booleans.
include "nosets.mzn";

% Half-reified builtins are read but not declared here. They would leave Booleans that the
% model's own variables do not determine, and a count would have to search for each one's value.
