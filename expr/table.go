package expr

// category is a section of the reference.
type category struct {
	heading   string
	functions []Function
}

var (
	categories []category
	builtins   = map[string]Function{hashBucket.Name: hashBucket}
)

// The table is filled here because its functions call the binder, which reads it.
func init() {
	categories = []category{
		{"Comparison", comparisons},
		{"Logic and conditions", conditionals},
		{"Arithmetic", arithmetic},
		{"Mathematics", mathematics},
		{"Strings", stringFunctions},
		{"Patterns", patternFunctions},
		{"Dates and times", times},
		{"JSON", jsonFunctions},
		{"Rows, arrays and maps", collections},
		{"Hashes and encodings", encodings},
	}
	for _, category := range categories {
		for _, function := range category.functions {
			builtins[function.Name] = function
		}
	}
}
