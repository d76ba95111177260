//! As much of Qdrant as the product uses, in memory. The contract suite holds it and the real one to the same cases.

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use ::qdrant_client::qdrant::collections_server::{Collections, CollectionsServer};
use ::qdrant_client::qdrant::condition::ConditionOneOf;
use ::qdrant_client::qdrant::r#match::MatchValue;
use ::qdrant_client::qdrant::points_server::{Points, PointsServer};
use ::qdrant_client::qdrant::*;
use tokio::runtime::Runtime;
use tonic::transport::{Identity, Server, ServerTlsConfig};
use tonic::{Request, Response, Status};

/// By id: a vector and its payload.
type Stored = BTreeMap<String, (Vec<f32>, HashMap<String, Value>)>;

/// By name: the width of its vectors, and its points.
#[derive(Clone, Default)]
pub struct Double(Arc<Mutex<BTreeMap<String, (usize, Stored)>>>);

impl Double {
    pub fn serve(&self, address: SocketAddr, tls: Option<&[PathBuf; 2]>) -> Runtime {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let mut server = Server::builder();
        if let Some(files) = tls {
            let [certificate, key] = files.each_ref().map(|file| std::fs::read(file).unwrap());
            server = server.tls_config(ServerTlsConfig::new().identity(Identity::from_pem(certificate, key))).unwrap();
        }
        let admit = |request: Request<()>| match request.metadata().get("api-key") {
            Some(key) if key == super::API_KEY => Ok(request),
            _ => Err(Status::unauthenticated("wrong key")),
        };
        let routes = server.add_service(CollectionsServer::with_interceptor(self.clone(), admit));
        runtime.spawn(routes.add_service(PointsServer::with_interceptor(self.clone(), admit)).serve(address));
        runtime
    }

    fn within<T>(&self, name: &str, work: impl FnOnce(usize, &mut Stored) -> Result<T, Status>) -> Result<T, Status> {
        let mut collections = self.0.lock().unwrap();
        let (width, points) = collections.get_mut(name).ok_or_else(|| Status::not_found("no such collection"))?;
        work(*width, points)
    }
}

fn text_of(id: &PointId) -> &String {
    let Some(point_id::PointIdOptions::Uuid(text)) = &id.point_id_options else { panic!("only UUIDs are kept") };
    text
}

/// The ids of the points that pass, in order.
fn passing(points: &Stored, filter: Option<Filter>) -> Vec<String> {
    let mut ids: Vec<String> = points.keys().cloned().collect();
    for condition in filter.unwrap_or_default().must {
        match condition.condition_one_of.unwrap() {
            ConditionOneOf::HasId(listed) => {
                let listed: std::collections::HashSet<_> = listed.has_id.iter().map(text_of).collect();
                ids.retain(|id| listed.contains(id));
            }
            ConditionOneOf::Field(FieldCondition {
                key,
                r#match: Some(Match { match_value: Some(MatchValue::Keyword(wanted)) }),
                ..
            }) => ids.retain(|id| points[id].1.get(&key).and_then(Value::as_str) == Some(&wanted)),
            other => panic!("{other:?} is not understood"),
        }
    }
    ids
}

fn of_width(width: usize, vector: DenseVector) -> Result<Vec<f32>, Status> {
    Some(vector.data).filter(|data| data.len() == width).ok_or_else(|| Status::invalid_argument("wrong dimension"))
}

/// Implements a service: the calls with a body, and the rest as unimplemented.
macro_rules! service {
    ($service:ident { $(fn $name:ident($double:ident, $request:ident: $asks:ty) -> $gives:ty $body:block)+ }
     { $($other:ident: $other_asks:ty => $other_gives:ty,)+ }) => {
        #[tonic::async_trait]
        impl $service for Double {
            $(async fn $name(&self, request: Request<$asks>) -> Result<Response<$gives>, Status> {
                let ($double, $request) = (self, request.into_inner());
                let reply: Result<$gives, Status> = $body;
                reply.map(Response::new)
            })+
            $(async fn $other(&self, _: Request<$other_asks>) -> Result<Response<$other_gives>, Status> {
                Err(Status::unimplemented(stringify!($other)))
            })+
        }
    };
}

service! {
    Collections {
        fn list(double, _request: ListCollectionsRequest) -> ListCollectionsResponse {
            let collections = double.0.lock().unwrap().keys().map(|name| CollectionDescription { name: name.clone() }).collect();
            Ok(ListCollectionsResponse { collections, ..Default::default() })
        }
        fn create(double, request: CreateCollection) -> CollectionOperationResponse {
            let Some(vectors_config::Config::Params(vectors)) = request.vectors_config.unwrap().config else { panic!() };
            assert_eq!(vectors.distance(), Distance::Dot);
            let mut collections = double.0.lock().unwrap();
            if collections.contains_key(&request.collection_name) {
                return Err(Status::already_exists("it exists"));
            }
            collections.insert(request.collection_name, (vectors.size as usize, Stored::new()));
            Ok(Default::default())
        }
        fn delete(double, request: DeleteCollection) -> CollectionOperationResponse {
            double.0.lock().unwrap().remove(&request.collection_name);
            Ok(Default::default())
        }
    } {
        get: GetCollectionInfoRequest => GetCollectionInfoResponse,
        update: UpdateCollection => CollectionOperationResponse,
        update_aliases: ChangeAliases => CollectionOperationResponse,
        list_collection_aliases: ListCollectionAliasesRequest => ListAliasesResponse,
        list_aliases: ListAliasesRequest => ListAliasesResponse,
        collection_cluster_info: CollectionClusterInfoRequest => CollectionClusterInfoResponse,
        collection_exists: CollectionExistsRequest => CollectionExistsResponse,
        update_collection_cluster_setup: UpdateCollectionClusterSetupRequest => UpdateCollectionClusterSetupResponse,
        create_shard_key: CreateShardKeyRequest => CreateShardKeyResponse,
        delete_shard_key: DeleteShardKeyRequest => DeleteShardKeyResponse,
        list_shard_keys: ListShardKeysRequest => ListShardKeysResponse,
    }
}

service! {
    Points {
        fn create_field_index(double, request: CreateFieldIndexCollection) -> PointsOperationResponse {
            double.within(&request.collection_name, |_, _| Ok(Default::default()))
        }
        fn upsert(double, request: UpsertPoints) -> PointsOperationResponse {
            double.within(&request.collection_name, |width, points| {
                for PointStruct { id, payload, vectors } in request.points {
                    let Some(vectors::VectorsOptions::Vector(vector)) = vectors.unwrap().vectors_options else { panic!() };
                    let Some(vector::Vector::Dense(vector)) = vector.vector else { panic!() };
                    points.insert(text_of(&id.unwrap()).clone(), (of_width(width, vector)?, payload));
                }
                Ok(Default::default())
            })
        }
        fn delete(double, request: DeletePoints) -> PointsOperationResponse {
            let selector = request.points.unwrap().points_selector_one_of;
            let Some(points_selector::PointsSelectorOneOf::Filter(filter)) = selector else { panic!() };
            double.within(&request.collection_name, |_, points| {
                passing(points, Some(filter)).iter().for_each(|id| drop(points.remove(id)));
                Ok(Default::default())
            })
        }
        fn scroll(double, request: ScrollPoints) -> ScrollResponse {
            double.within(&request.collection_name, |_, points| {
                let from = request.offset.as_ref().map(text_of);
                let mut ids = passing(points, request.filter).into_iter().filter(|id| Some(id) >= from);
                let retrieved = |id: String| {
                    let (data, payload) = points[&id].clone();
                    let vector = Some(vector_output::Vector::Dense(DenseVector { data }));
                    let vector = vectors_output::VectorsOptions::Vector(VectorOutput { vector, ..Default::default() });
                    let vectors = request.with_vectors.as_ref().map(|_| VectorsOutput { vectors_options: Some(vector) });
                    RetrievedPoint { id: Some(id.into()), payload, vectors, ..Default::default() }
                };
                let result = ids.by_ref().take(request.limit.unwrap() as usize).map(retrieved).collect();
                Ok(ScrollResponse { result, next_page_offset: ids.next().map(Into::into), ..Default::default() })
            })
        }
        fn query(double, request: QueryPoints) -> QueryResponse {
            let Some(query::Variant::Nearest(nearest)) = request.query.unwrap().variant else { panic!() };
            let Some(vector_input::Variant::Dense(query)) = nearest.variant else { panic!() };
            double.within(&request.collection_name, |width, points| {
                let query = of_width(width, query)?;
                let scored = |id: String| {
                    let score = points[&id].0.iter().zip(&query).map(|(a, b)| a * b).sum();
                    ScoredPoint { id: Some(id.into()), score, ..Default::default() }
                };
                let mut result: Vec<_> = passing(points, request.filter).into_iter().map(scored).collect();
                result.sort_by(|a, b| b.score.total_cmp(&a.score));
                result.truncate(request.limit.unwrap() as usize);
                Ok(QueryResponse { result, ..Default::default() })
            })
        }
    } {
        get: GetPoints => GetResponse,
        update_vectors: UpdatePointVectors => PointsOperationResponse,
        delete_vectors: DeletePointVectors => PointsOperationResponse,
        set_payload: SetPayloadPoints => PointsOperationResponse,
        overwrite_payload: SetPayloadPoints => PointsOperationResponse,
        delete_payload: DeletePayloadPoints => PointsOperationResponse,
        clear_payload: ClearPayloadPoints => PointsOperationResponse,
        delete_field_index: DeleteFieldIndexCollection => PointsOperationResponse,
        create_vector_name: CreateVectorNameRequest => PointsOperationResponse,
        delete_vector_name: DeleteVectorNameRequest => PointsOperationResponse,
        search: SearchPoints => SearchResponse,
        search_batch: SearchBatchPoints => SearchBatchResponse,
        search_groups: SearchPointGroups => SearchGroupsResponse,
        recommend: RecommendPoints => RecommendResponse,
        recommend_batch: RecommendBatchPoints => RecommendBatchResponse,
        recommend_groups: RecommendPointGroups => RecommendGroupsResponse,
        discover: DiscoverPoints => DiscoverResponse,
        discover_batch: DiscoverBatchPoints => DiscoverBatchResponse,
        count: CountPoints => CountResponse,
        update_batch: UpdateBatchPoints => UpdateBatchResponse,
        query_batch: QueryBatchPoints => QueryBatchResponse,
        query_groups: QueryPointGroups => QueryGroupsResponse,
        facet: FacetCounts => FacetResponse,
        search_matrix_pairs: SearchMatrixPoints => SearchMatrixPairsResponse,
        search_matrix_offsets: SearchMatrixPoints => SearchMatrixOffsetsResponse,
    }
}
