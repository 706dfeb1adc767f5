# Shared by the scripts beside it. Run each from the top of the repository, as in
#   Rscript tests/reference/linear.R
suppressMessages(for (p in c("MASS", "ISLR2", "splines", "glmnet", "leaps", "lars", "gglasso", "boot", "pls")) {
  library(p, character.only = TRUE)
})
options(width = 80, warn = -1, useFancyQuotes = TRUE)
state <- data.frame(state.x77, row.names = state.abb)
answers <- list()

# Matrices are stored column by column, and the parts of a list one after another.
numbers <- function(name, ...) {
  parts <- lapply(list(...), function(v) as.numeric(if (is.null(dim(v)) || is.array(v)) v else as.matrix(v)))
  answers[[name]] <<- unlist(parts)
}

printout <- function(name, expression) {
  answers[[name]] <<- sub("\\s+$", "", capture.output(expression))
}

save_answers <- function(name) {
  rows <- vapply(names(answers), function(key) {
    paste0('"', key, '": ', jsonlite::toJSON(answers[[key]], digits = I(13), na = "null"))
  }, "")
  writeLines(c("{", paste(rows, collapse = ",\n"), "}"), sprintf("tests/reference/%s.json", name))
}
