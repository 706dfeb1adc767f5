# Writes the data sets, their column types and the catalog. Run from this directory: Rscript export.R
packages <- c("datasets", "MASS", "faraway", "carData", "ISLR2")
max_bytes <- 3e5
large_frames <- c("Bikeshare", "Caravan", "Default", "NYSE", "Wage")  # From ISLR2.

list_items <- function(package) {
  items <- as.data.frame(data(package = package)$results)
  data.frame(
    name = sub(" .*", "", items$Item),
    file = sub(".*\\((.*)\\)", "\\1", items$Item),
    title = gsub("\\s+", " ", items$Title)
  )
}

load_item <- function(package, item) {
  environment <- new.env()
  data(list = item$file, package = package, envir = environment)
  value <- environment[[item$name]]
  if (item$name == "diabetes" && package == "lars") return(data.frame(unclass(value$x), y = value$y))
  if (startsWith(item$name, "state.")) return(data.frame(value, row.names = state.abb))
  value
}

is_exported <- function(name, frame) {
  if (!is.data.frame(frame)) return(FALSE)
  file <- tempfile()
  write.csv(frame, file)
  file.size(file) <= max_bytes || name %in% large_frames
}

# The fewest digits that read back as the same double.
format_exactly <- function(values) {
  short <- sprintf("%.15g", values)
  is_exact <- suppressWarnings(as.numeric(short)) == values
  ifelse(is.na(values), NA, ifelse(is_exact, short, sprintf("%.17g", values)))
}

# A numeric column needs no description.
describe_column <- function(column) {
  if (is.factor(column)) return(list(levels = I(levels(column)), ordered = is.ordered(column)))
  if (inherits(column, "Date")) return("date")
  if (is.character(column)) return("str")
  if (is.logical(column)) return("boolean")
}

export_frame <- function(frame, path) {
  has_row_names <- !identical(rownames(frame), as.character(seq_len(nrow(frame))))
  types <- Filter(Negate(is.null), lapply(frame, describe_column))
  row_type <- if (!has_row_names) "none" else if (is.integer(attr(frame, "row.names"))) "int64" else "str"
  is_text <- vapply(frame, function(column) is.factor(column) || is.character(column), TRUE)
  is_double <- vapply(frame, function(column) is.numeric(column) && is.double(column), TRUE)
  frame[is_double] <- lapply(frame[is_double], function(column) format_exactly(as.numeric(column)))
  write.csv(frame, path, quote = unname(which(is_text)), row.names = has_row_names, na = "")
  list(row_type = row_type, types = types)
}

catalog <- NULL
for (package in c(packages, "lars")) {
  dir.create(package, showWarnings = FALSE)
  items <- list_items(package)
  descriptions <- list()
  for (index in seq_len(nrow(items))) {
    item <- items[index, ]
    frame <- load_item(package, item)
    if (!is_exported(item$name, frame)) next
    descriptions[[item$name]] <- export_frame(frame, file.path(package, paste0(item$name, ".csv")))
    descriptions[[item$name]]$is_vector <- startsWith(item$name, "state.") && ncol(frame) == 1
    catalog <- rbind(catalog, data.frame(
      Package = package, Item = item$name, Title = item$title, Rows = nrow(frame), Columns = ncol(frame)
    ))
  }
  jsonlite::write_json(descriptions, file.path(package, "index.json"), auto_unbox = TRUE)
}
write.csv(catalog, "catalog.csv", row.names = FALSE)
