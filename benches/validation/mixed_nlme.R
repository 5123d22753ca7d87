# For each triple of arguments (table, ML or REML, residual correlation), prints nlme's
# log-likelihood and the CPU seconds of its fit.
library(nlme)

arguments <- matrix(commandArgs(trailingOnly = TRUE), nrow = 3)
for (at in seq_len(ncol(arguments))) {
  table <- read.csv(arguments[1, at])
  terms <- function(prefix, response = NULL) {
    reformulate(grep(prefix, names(table), value = TRUE), response, intercept = FALSE)
  }
  random <- list(participant = pdLogChol(terms("^z")))
  if ("w0" %in% names(table)) random$trial <- pdLogChol(terms("^w"))
  correlation <- switch(arguments[3, at],
    ar1 = corAR1(0.3, form = ~ step | participant / trial),
    exponential = corExp(form = ~ time | participant / trial)
  )
  # A fit that stops early still counts, with the likelihood that it reached.
  control <- lmeControl(returnObject = TRUE, apVar = FALSE)
  seconds <- system.time(found <- tryCatch(
    suppressWarnings(lme(terms("^x", "y"), table, random, correlation,
      method = arguments[2, at], control = control
    ))$logLik,
    error = function(error) NaN
  ))
  cat(sprintf("%.8f %.3f\n", found, seconds[["user.self"]] + seconds[["sys.self"]]))
}
