package dev.serai.server.api;

import com.google.rpc.Code;
import dev.serai.broker.BrokerException;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import java.util.List;

/** Refuses Google's IAM calls, and says why. */
public final class IamService implements BindableService {

    /** The names of its methods. */
    public static final List<String> METHODS = List.of("GetIamPolicy", "SetIamPolicy", "TestIamPermissions");

    private static final String NAME = "google.iam.v1.IAMPolicy";

    IamService() {}

    /** What each of its methods answers. */
    public static BrokerException refusal() {
        return new BrokerException(
                Code.UNIMPLEMENTED, "Serai has no IAM: whoever may call the server may do everything.");
    }

    @Override
    public ServerServiceDefinition bindService() {
        ServerServiceDefinition.Builder definition = ServerServiceDefinition.builder(NAME);
        for (String method : METHODS) {
            definition.addMethod(
                    MethodDescriptor.newBuilder(RequestParser.BYTES, RequestParser.BYTES)
                            .setType(MethodDescriptor.MethodType.UNARY)
                            .setFullMethodName(MethodDescriptor.generateFullMethodName(NAME, method))
                            .build(),
                    (call, headers) -> {
                        Statuses.close(call, refusal());
                        return new ServerCall.Listener<>() {};
                    });
        }
        return definition.build();
    }
}
