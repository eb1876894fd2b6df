package dev.serai.broker.internal.yaml;

import dev.serai.broker.BrokerException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.composer.Composer;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;
import org.snakeyaml.engine.v2.schema.FailsafeSchema;

/** Turns one file's text into {@link YamlNode}s, within bounds on depth and on what aliases expand to. */
final class YamlParser {

    private static final int MAX_DEPTH = 100;
    private static final int MAX_VALUES = 500_000;
    private static final String MERGE_KEY = "<<";
    private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");

    private final FileLocation file;
    private int values;

    YamlParser(FileLocation file) {
        this.file = file;
    }

    YamlNode parse(String text) {
        FilePosition start = new FilePosition(file, 1, 1);
        try {
            return compose(text)
                    .map(root -> convert("The file", positionOf(root), root, 0))
                    .orElseGet(() -> new YamlNode("The file", start, new YamlNode.Nothing()));
        } catch (MarkedYamlEngineException e) {
            throw syntaxError(e, text);
        } catch (ReaderException e) {
            throw positionOfFirst(e.getCodePoint(), text)
                    .error("YAML does not allow the character U+%04X: remove it, and save the file as UTF-8."
                            .formatted(e.getCodePoint()));
        } catch (YamlEngineException e) {
            throw start.error("This is not valid YAML: " + e.getMessage());
        }
    }

    private Optional<Node> compose(String text) {
        LoadSettings settings = LoadSettings.builder()
                .setSchema(new FailsafeSchema())
                // With a smaller buffer, a long scalar takes quadratic time.
                .setBufferSize(text.length() + 1)
                // The conversion applies these three limits itself, and can say where they were passed.
                .setCodePointLimit(Integer.MAX_VALUE)
                .setMaxAliasesForCollections(Integer.MAX_VALUE)
                .setAllowNonScalarKeys(true)
                .build();
        return new ShallowComposer(settings, text).getSingleNode();
    }

    private YamlNode convert(String subject, FilePosition position, Node node, int depth) {
        checkDepth(depth, position);
        if (++values > MAX_VALUES) {
            throw position.error("With its aliases expanded, the file has more than the limit of " + MAX_VALUES
                    + " values: use fewer aliases inside anchors.");
        }
        if (!node.getTag().getValue().startsWith(Tag.PREFIX)) {
            throw position.error("YAML takes a value that starts with '!' for a tag: put it in quotes.");
        }
        YamlNode.Content content;
        if (node instanceof MappingNode mapping) {
            content = new YamlNode.Mapping(entries(mapping, depth + 1));
        } else if (node instanceof SequenceNode sequence) {
            content = new YamlNode.Sequence(items("Each item of " + subject, sequence.getValue(), depth + 1));
        } else {
            ScalarNode scalar = (ScalarNode) node;
            boolean absent = scalar.isPlain() && NULLS.contains(scalar.getValue());
            content = absent ? new YamlNode.Nothing() : new YamlNode.Scalar(scalar.getValue());
        }
        return new YamlNode(subject, position, content);
    }

    private List<YamlNode> items(String subject, List<Node> nodes, int depth) {
        return nodes.stream()
                .map(item -> convert(subject, positionOf(item), item, depth))
                .toList();
    }

    private Map<String, YamlNode> entries(MappingNode mapping, int depth) {
        Map<String, YamlNode> entries = new LinkedHashMap<>();
        List<YamlNode> merged = List.of();
        for (NodeTuple entry : mapping.getValue()) {
            FilePosition position = positionOf(entry.getKeyNode());
            if (!(entry.getKeyNode() instanceof ScalarNode keyNode)) {
                throw position.error("A key must be plain text; a value that starts with '{' or '[' needs quotes.");
            }
            String key = keyNode.getValue();
            YamlNode value = convert("'" + key + "'", position, entry.getValueNode(), depth);
            YamlNode earlier = entries.put(key, value);
            if (earlier != null) {
                throw position.error(
                        "The key '" + key + "' is already given at " + earlier.position() + ": keep one of them.");
            }
            if (key.equals(MERGE_KEY)) {
                merged = entry.getValueNode() instanceof SequenceNode ? value.items() : List.of(value);
            }
        }
        entries.remove(MERGE_KEY);
        merged.forEach(defaults -> defaults.entries().forEach(entries::putIfAbsent));
        return Collections.unmodifiableMap(entries);
    }

    /** Leaves out the library's excerpt of the line, which may hold a secret. */
    private BrokerException syntaxError(MarkedYamlEngineException e, String text) {
        FilePosition position = FilePosition.of(file, e.getProblemMark());
        String line = text.lines().skip(position.line() - 1L).findFirst().orElse("");
        String fix = "Check the indentation, and put quotes around a value that has ': ' in it.";
        if (line.contains("\t")) {
            fix = "Replace the tabs with spaces.";
        } else if (text.contains("\u00A0")) {
            fix = "Replace the no-break spaces, which come with text copied from a web page, with plain ones.";
        } else if (line.contains("${")) {
            fix = "Put quotes around a value that has ${...} in it.";
        } else if (line.startsWith("---")) {
            fix = "Keep everything in one document, with no '---' between its parts.";
        } else if (e.getContextMark().isPresent()) {
            fix = "Check the indentation, quotes and brackets from line "
                    + FilePosition.of(file, e.getContextMark()).line() + " on.";
        }
        return position.error("This is not valid YAML (" + e.getProblem().strip() + "). " + fix);
    }

    private FilePosition positionOf(Node node) {
        return FilePosition.of(file, node.getStartMark());
    }

    private FilePosition positionOfFirst(int codePoint, String text) {
        String before = text.substring(0, Math.max(0, text.indexOf(codePoint)));
        int line = 1 + (int) before.chars().filter(c -> c == '\n').count();
        return new FilePosition(file, line, before.length() - before.lastIndexOf('\n'));
    }

    private static void checkDepth(int depth, FilePosition position) {
        if (depth > MAX_DEPTH) {
            throw position.error("Values are nested more than " + MAX_DEPTH
                    + " deep: look for unclosed brackets, or an alias inside its own anchor.");
        }
    }

    /** The library recurses with no limit, so a file of opening brackets would overflow the stack. */
    private final class ShallowComposer extends Composer {

        private int depth;

        ShallowComposer(LoadSettings settings, String text) {
            super(settings, new ParserImpl(settings, new StreamReader(settings, text)));
        }

        @Override
        protected SequenceNode composeSequenceNode(Optional<Anchor> anchor) {
            descend();
            SequenceNode node = super.composeSequenceNode(anchor);
            depth--;
            return node;
        }

        @Override
        protected Node composeMappingNode(Optional<Anchor> anchor) {
            descend();
            Node node = super.composeMappingNode(anchor);
            depth--;
            return node;
        }

        private void descend() {
            checkDepth(++depth, FilePosition.of(file, parser.peekEvent().getStartMark()));
        }
    }
}
