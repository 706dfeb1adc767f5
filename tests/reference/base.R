source("tests/reference/record.R")

catalog <- read.csv("datasets/catalog.csv")
catalog <- catalog[catalog$Package != "lars" & !startsWith(catalog$Item, "state."), ]
# For each frame: its shape, missing cells, ordered factors, levels, and a sum that depends on order.
for (index in seq_len(nrow(catalog))) {
  package <- catalog$Package[index]
  name <- catalog$Item[index]
  items <- data(package = package)$results[, "Item"]
  environment <- new.env()
  data(list = sub(".*\\((.*)\\)", "\\1", items[sub(" .*", "", items) == name]), package = package, envir = environment)
  frame <- environment[[name]]
  codes <- data.matrix(Filter(Negate(is.character), frame))
  numbers(
    paste(package, name), dim(frame), sum(is.na(frame)), sum(sapply(frame, is.ordered)),
    sum(sapply(frame, nlevels)), sum(seq_len(nrow(codes)) * abs(codes), na.rm = TRUE)
  )
}

printout("summary airquality", summary(airquality))
printout("summary penguins", summary(penguins))
printout("summary biopsy", summary(biopsy[c(1, 7, 11)]))
printout("summary Cars93", summary(Cars93[c("Manufacturer", "Type", "Price")]))
printout("summary logical", summary(airquality$Ozone > 50))
printout("summary vector", summary(airquality$Ozone))

air <- airquality[1:4]
for (use in c("everything", "complete.obs", "pairwise.complete.obs")) {
  for (method in c("pearson", "spearman", "kendall")) {
    numbers(paste("cor", use, method), cor(air, use = use, method = method))
  }
  numbers(paste("cov", use), cov(air, use = use), cov(air, air$Wind, use = use))
}
numbers("variance", var(air, na.rm = TRUE), sd(air$Ozone, na.rm = TRUE), sd(air$Ozone))
numbers(
  "sequences", seq(0), seq(2.5), seq(5, 1, -2), seq(1, 2, 0.1), seq(to = 3, by = 0.5, length.out = 3),
  seq(2, length.out = 2.5), seq(along.with = 7:9), 10^seq(-2, 20), rep(1:3, 3:1), rep(1:2, length.out = 5, each = 2)
)
save_answers("base")
