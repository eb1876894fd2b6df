package dev.serai.routes.migrate;

import dev.serai.routes.bridge.DeclaredBridge;
import java.io.IOException;
import java.util.List;

/** What copying means in one direction. */
interface Course {

    /** Sets up the evidence, before anything is copied, and returns the spans of the first fence. */
    List<Span> begin(String topic) throws IOException, InterruptedException;

    /** The spans of a fence that is moved to the present. */
    List<Span> extend(List<Span> spans) throws InterruptedException;

    /** The time of a fence that is moved to the present. */
    default long now() throws InterruptedException {
        return System.currentTimeMillis();
    }

    DeclaredBridge.Running start(double rate);

    boolean hasReached(Fence fence, DeclaredBridge.Running running);

    /** How much of the way to the fence is done, from 0 to 1. */
    double fraction(Fence fence, DeclaredBridge.Running running);
}
