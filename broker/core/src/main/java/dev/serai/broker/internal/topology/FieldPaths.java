package dev.serai.broker.internal.topology;

import com.google.common.base.CaseFormat;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Duration;
import com.google.protobuf.Message;
import com.google.protobuf.MessageOrBuilder;
import com.google.protobuf.util.Durations;
import com.google.protobuf.util.FieldMaskUtil;
import java.util.ArrayList;
import java.util.List;

/** Reaches into messages by the paths of a field mask, such as {@code retry_policy.minimum_backoff}. */
final class FieldPaths {

    private static final FieldMaskUtil.MergeOptions REPLACE = new FieldMaskUtil.MergeOptions()
            .setReplaceMessageFields(true)
            .setReplaceRepeatedFields(true)
            .setReplacePrimitiveFields(true);

    private FieldPaths() {}

    /** Whether a field groups settings, as a retry policy does. A duration is a message too, but a single setting. */
    static boolean isGroup(FieldDescriptor field) {
        return field.getJavaType() == FieldDescriptor.JavaType.MESSAGE
                && !field.isRepeated()
                && !field.getMessageType().getFile().getPackage().equals("google.protobuf");
    }

    /** The paths of the settings that have a value. */
    static List<String> settings(MessageOrBuilder message) {
        List<String> paths = new ArrayList<>();
        message.getAllFields().forEach((field, value) -> {
            if (isGroup(field)) {
                settings((Message) value).forEach(inner -> paths.add(field.getName() + "." + inner));
            } else {
                paths.add(field.getName());
            }
        });
        return paths;
    }

    /** Whether a path leads to a group of settings. */
    static boolean isGroup(MessageOrBuilder message, String path) {
        return get(message, path) instanceof Message value && !(value instanceof Duration);
    }

    static Object get(MessageOrBuilder message, String path) {
        int dot = path.indexOf('.');
        String name = dot < 0 ? path : path.substring(0, dot);
        Object value = message.getField(message.getDescriptorForType().findFieldByName(name));
        return dot < 0 ? value : get((Message) value, path.substring(dot + 1));
    }

    static void copy(String path, Message from, Message.Builder to) {
        FieldMaskUtil.merge(FieldMaskUtil.fromString(path), from, to, REPLACE);
    }

    /** A setting as a user would say it, such as {@code retryPolicy.minimumBackoff 10s}. */
    static String describe(MessageOrBuilder message, String path) {
        String name = CaseFormat.LOWER_UNDERSCORE.to(CaseFormat.LOWER_CAMEL, path);
        Object value = get(message, path);
        if (value instanceof String text) {
            return text.isEmpty() ? "no " + name : name + " '" + text + "'";
        }
        return name + " " + (value instanceof Duration duration ? Durations.toString(duration) : value);
    }
}
