"""A random program as a whole: its types, its files, their constants and functions, and its body."""

from itertools import count

from .expressions import LENGTH, Variable
from .names import LIBRARY_CONSTANTS, LIBRARY_RECORDS, PRIVATE_FUNCTIONS, PUBLIC_FUNCTIONS, Declaration, File
from .statements import VISITS, Position, Return, Statements, sequence
from .types import (
    BOOL,
    COUNT,
    FP,
    FP2,
    FP6,
    FP12,
    FQ,
    G1,
    GT,
    JUBJUB,
    POSITION,
    WORD,
    Array,
    Limited,
    Record,
    Tuple,
)

# How likely a program is to have each. One that had all would seldom use any twice (Groce et al., "Swarm testing").
FEATURES = {
    "files": 0.5,
    "qualified names": 0.5,
    "library names": 0.5,
    "records": 0.5,
    "groups": 0.3,
    "blank variables": 0.5,
    "early returns": 0.5,
    "wide shifts": 0.4,
    "limits": 0.3,
}
# These keep a program within the machine's memory.
MAX_TYPE_WORDS = 16
MAX_OUTPUTS = 9


class RandomProgram:
    """`features` are drawn unless they are given. With "qualified names" come `export`s."""

    def __init__(self, random, statements=10, features=None):
        if features is None:
            features = {name for name, chance in FEATURES.items() if random.random() < chance}
        self.random, self.features = random, features
        self._names = (f"v{number}" for number in count())
        self._types = self._draw_types()
        self._files = self._draw_files()
        for file in self._files:
            self._declare(file)
        for file in self._files:
            for declaration in file.declarations:
                self._define(declaration)
            random.shuffle(file.texts)
        self.inputs = {next(self._names): type_ for type_ in dict.fromkeys(self._types)}
        scope = {name: Variable(type_) for name, type_ in self.inputs.items()}
        writer = self._writer(self._files[-1])
        self._body = sequence([writer.block(scope, statements, Position()), writer.calls(scope, 3)])
        variables = [name for name, each in scope.items() if each.is_mutable]
        self._outputs = {name: scope[name].type for name in variables[:1] + variables[1:][1 - MAX_OUTPUTS :]}

    def sources(self, constants=None):
        """The text of each file by its path, the main one last. With `constants`, those stand in for the inputs."""
        ports, head = _ports(self.inputs), []
        if constants:
            ports = ""
            head = [f"let {name} = {type_.literal(constants[name])};" for name, type_ in self.inputs.items()]
        outputs = _ports({f"out_{name}": type_ for name, type_ in self._outputs.items()})
        lines = [f"program random_program({ports}) -> ({outputs}) {{", *head, self._body.text]
        lines += [*(f"out_{name} = {name};" for name in self._outputs), "}"]
        texts = {f"{file.path.replace('.', '/')}.pair": file.text() for file in self._files}
        texts["main.pair"] += "\n" + "\n".join(lines)
        return texts

    def write(self, folder, constants=None):
        """Gives the main file."""
        for name, text in self.sources(constants).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder / "main.pair"

    def draw_inputs(self):
        return {name: type_.draw(self.random) for name, type_ in self.inputs.items()}

    def given(self, inputs):
        """The inputs as pairc takes them."""
        return {name: type_.outside(inputs[name]) for name, type_ in self.inputs.items()}

    def is_within_limits(self, inputs):
        """Whether no limit could be passed, even on a path that is not taken."""
        return all(inputs[name] < type_.limit for name, type_ in self.inputs.items() if isinstance(type_, Limited))

    def evaluate(self, inputs):
        """The outputs as pairc gives them. It raises `LimitPassed` where pairc must refuse."""
        values = dict(inputs)
        self._body.run(values)
        return {f"out_{name}": type_.outside(values[name]) for name, type_ in self._outputs.items()}

    def visits(self, inputs):
        """The first line of each statement that the program's own body runs, with the variables in scope there."""
        values = {**inputs, VISITS: []}
        self._body.run(values)
        return values[VISITS]

    def _draw_types(self):
        """A type that is listed twice is drawn twice as often."""
        random, features = self.random, self.features
        types = [FP, FP, FQ, FP2, FP2, BOOL, WORD, Array(random.choice([FP, FP2, WORD]), LENGTH)]
        types += [WORD] * 4 * ("wide shifts" in features)
        if "groups" in features:
            types += [random.choice([G1, G1, JUBJUB, GT])] * 4
        elif random.random() < 0.7:
            types += [FP6, FP12] if "library names" in features and random.random() < 0.3 else [FP6]
        record_names = random.sample(LIBRARY_RECORDS, 3) if "library names" in features else ["R1", "R2", "R3"]
        for name in record_names if "records" in features else ():
            parts = (types[-1], *random.choices(types, k=random.randrange(1, 3)))
            whole = random.choice([Record(name, parts), Record(name, parts), Tuple(parts), Array(types[-1], 3)])
            types += [whole] * 2 * (whole.size <= MAX_TYPE_WORDS)
        if "limits" in features:
            lengths = [each.length for each in types if isinstance(each, Array)]
            types += random.sample([POSITION, COUNT, *map(Limited, lengths)], 2)
        return types

    def _draw_files(self):
        """Each uses some of those before it, and all see the records."""
        records = [each.declaration for each in dict.fromkeys(self._types) if isinstance(each, Record)]
        if "files" not in self.features:
            return [File("main", texts=records)]
        files = [File("parts.shapes", texts=records)]
        for path in [*self.random.sample(["alpha", "beta", "gamma"], self.random.randrange(1, 4)), "main"]:
            least = min(2, len(files)) if path == "main" else 1
            uses = self.random.sample(files, self.random.randint(least, len(files)))
            may_export = "qualified names" in self.features and path != "main"
            files.append(File(path, uses, has_export=may_export and self.random.random() < 0.5))
        return files

    def _declare(self, file):
        """All names are settled before any text is drawn, since a later declaration may hide an earlier one."""
        random, most = self.random, 3 if "files" in self.features else 5
        for _ in range(random.randrange(1, most)):
            declaration = self._constant(file) if random.random() < 0.3 else self._function(file)
            if all(each.signature != declaration.signature for each in file.declarations):
                file.declarations.append(declaration)
        # An `export` lists names, and so takes all overloads of one.
        private = {each.name for each in file.declarations if file.has_export and random.random() < 0.4}
        for each in file.declarations:
            each.is_exported = each.name not in private

    def _constant(self, file):
        names = ["N", "M"] + LIBRARY_CONSTANTS * ("library names" in self.features)
        return Declaration(file, self.random.choice(names), None, self.random.choice(self._writer(file).storable))

    def _function(self, file):
        random, storable = self.random, self._writer(file).storable
        earlier = [each for other in self._files for each in other.declarations if each.parameters]
        if earlier and random.random() < 0.3:
            model = random.choice(earlier)
            return Declaration(file, model.name, model.parameters, model.result)
        names = {"f": None, "g": None}
        if "library names" in self.features:
            names = {**PRIVATE_FUNCTIONS, **PUBLIC_FUNCTIONS}
            # Some functions are in every way like the library's.
            alike = [name for name, shape in names.items() if shape and shape[0][0] in self._types]
            if random.random() < 0.4:
                name = random.choice(alike + [each for each in alike if names[each][1].size > 2] * 3)
                return Declaration(file, name, *names[name])
        result = random.choice(storable)
        parameters = (result, *random.choices(self._types, k=random.choice([0, 0, 1, 2])))
        return Declaration(file, random.choice(list(names)), parameters, result)

    def _define(self, declaration):
        random, writer = self.random, self._writer(declaration.file)
        name, result = declaration.name, declaration.result
        if not declaration.parameters:
            value = writer.expression({}, result, 1)
            declaration.run = lambda: value.run({})
            declaration.file.texts.append(f"const {name} = {value.text};")
            return
        parameters = {next(self._names): type_ for type_ in declaration.parameters}
        scope = {each: Variable(type_) for each, type_ in parameters.items()}
        may_return = "early returns" in self.features
        body = writer.block(scope, random.choice([0, 3, 4]), Position(1, result if may_return else None))
        last = writer.returning(scope, result)

        def run(*arguments):
            values = dict(zip(parameters, arguments, strict=True))
            try:
                body.run(values)
                last.run(values)
            except Return as returned:
                return returned.args[0]

        declaration.run = run
        header = f"{random.choice(['', '', '#[inline] '])}fn {name}({_ports(parameters)}) -> {result.name}"
        declaration.file.texts.append(f"{header} {{\n{body.text}\n{last.text}\n}}")

    def _writer(self, file):
        return Statements(self.random, file, self._types, self.features, lambda: next(self._names))


def _ports(types):
    return ", ".join(f"{name}: {type_.name}" for name, type_ in types.items())
