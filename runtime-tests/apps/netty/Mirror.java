import io.netty.bootstrap.*;
import io.netty.buffer.*;
import io.netty.channel.*;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.channel.socket.nio.*;
import io.netty.handler.codec.http.*;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

public class Mirror {
    static ChannelHandler pipeline(Supplier<List<ChannelHandler>> handlers) {
        return new ChannelInitializer<Channel>() {
            protected void initChannel(Channel channel) {
                handlers.get().forEach(channel.pipeline()::addLast);
            }
        };
    }

    static class Server extends SimpleChannelInboundHandler<FullHttpRequest> {
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            ByteBuf body = ByteBufUtil.writeUtf8(context.alloc(), new StringBuilder(request.uri()).reverse().toString().repeat(200));
            var response = new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, body);
            HttpUtil.setContentLength(response, body.readableBytes());
            context.writeAndFlush(response);
        }
    }

    static class Client extends SimpleChannelInboundHandler<FullHttpResponse> {
        final CompletableFuture<Integer> done = new CompletableFuture<>();
        int left = 1500, digest;

        Client(int seed) {
            digest = seed;
        }

        public void channelActive(ChannelHandlerContext context) {
            var request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/" + digest);
            request.headers().set("accept-encoding", "gzip");
            context.writeAndFlush(request);
        }

        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
            digest = digest * 31 + response.content().toString(StandardCharsets.UTF_8).hashCode();
            if (--left > 0) channelActive(context);
            else done.complete(digest);
        }
    }

    public static void main(String[] args) throws Exception {
        var group = new NioEventLoopGroup(3);
        Channel server = new ServerBootstrap().group(group).channel(NioServerSocketChannel.class)
                .childHandler(pipeline(() -> List.of(new HttpServerCodec(), new HttpObjectAggregator(65536), new HttpContentCompressor(), new Server())))
                .bind(InetAddress.getLoopbackAddress(), 0).sync().channel();
        List<Client> clients = List.of(new Client(1), new Client(2), new Client(3), new Client(4));
        for (Client client : clients) {
            new Bootstrap().group(group).channel(NioSocketChannel.class)
                    .handler(pipeline(() -> List.of(new HttpClientCodec(), new HttpContentDecompressor(), new HttpObjectAggregator(65536), client)))
                    .connect(server.localAddress()).sync();
        }
        for (Client client : clients) System.out.println(client.done.get());
        group.shutdownGracefully(0, 10, java.util.concurrent.TimeUnit.SECONDS).sync();
    }
}
